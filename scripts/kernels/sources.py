"""Reads the CUDA sources: their variants, kernels, structs and exported constants."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2] / "cuda-kernels"
GENERATED = ROOT / "generated"


@dataclass(frozen=True)
class Field:
    """A kernel's parameter, or a member of a struct."""

    name: str
    type: str
    is_pointer: bool
    is_const: bool
    count: int


@dataclass(frozen=True)
class Source:
    path: Path

    @property
    def family(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.family}_{self.path.stem}"

    @property
    def scalars(self) -> list[str]:
        if self._varies("f64"):
            return ["f64"]
        scalars = ["f32", "f64", "c32", "c64"] if self._varies("scalar") else []
        return scalars + (["f16", "bf16"] if self._varies("half") else [])

    @property
    def widths(self) -> list[str]:
        return ["u32", "u64"] if self._varies("width") else []

    @property
    def oldest(self) -> int:
        """The oldest architecture that can run it. That is Volta, unless its header says."""
        found = re.search(r"^// Oldest: sm_(\d+)", self.path.read_text(), re.MULTILINE)
        return int(found[1]) if found else 70

    @property
    def only(self) -> str | None:
        """The one architecture that can run it, if its header says so."""
        found = re.search(r"^// Only: sm_(\w+)", self.path.read_text(), re.MULTILINE)
        return found[1] if found else None

    def _varies(self, what: str) -> bool:
        return bool(re.search(rf"^// Variants: .*\b{what}\b", self.path.read_text(), re.MULTILINE))

    def variants(self) -> list[tuple[str, str]]:
        """Each module's scalar type and column type, which are empty where they do not vary."""
        return [(scalar, width) for scalar in self.scalars or [""] for width in self.widths or [""]]

    def module(self, scalar: str, width: str) -> Path:
        return GENERATED / ("_".join(filter(None, [self.name, scalar, width])) + ".ptx.gz")

    def files(self) -> list[Path]:
        """This file, after all the headers that it includes."""
        return list(dict.fromkeys(_with_headers(self.path)))

    def kernels(self) -> dict[str, list[Field]]:
        pattern = r"^KERNEL\s+(?:__\w+__\(.*\)\s+)?(\w+)\(([^)]*)\)"
        found = re.findall(pattern, _code(self.path), re.MULTILINE)
        return {name: [_fields(it)[0] for it in list_.split(",")] for name, list_ in found}

    def struct(self, name: str) -> list[Field]:
        code = "\n".join(map(_code, self.files()))
        found = re.search(
            rf"^struct {name}(?: : (\w+))? \{{\n(.*?)^\}};", code, re.MULTILINE | re.DOTALL
        )
        if not found:
            raise SystemExit(f"{self.path}: a kernel cannot take a {name}; use 64-bit words")
        base = [Field("base", found[1], False, False, 1)] if found[1] else []
        members = re.findall(r"^    (\w[^(){}\n]*);$", found[2], re.MULTILINE)
        return base + [field for member in members for field in _fields(member)]


def all_sources() -> list[Source]:
    return [Source(path) for path in sorted(ROOT.glob("*/*.cu"))]


def constants(file: Path, visible: list[Path]) -> dict[str, int]:
    """The constants that a file exports. They may use the whole numbers that it can see."""
    known: dict[str, int] = {}
    exported = {}
    for path in visible:
        for marker, list_ in re.findall(
            r"^(EXPORTED|constexpr) u32 ([^;]*);", _code(path), re.MULTILINE
        ):
            for name, formula in re.findall(r"(\w+) = ([^,]*)", list_):
                if all(word in known or word.isdigit() for word in re.findall(r"\w+", formula)):
                    known[name] = eval(formula.replace("/", "//"), {"__builtins__": {}}, known)
                if marker == "EXPORTED" and path == file:
                    exported[name] = known[name]
    return exported


def _code(path: Path) -> str:
    return re.sub(r" *//.*", "", path.read_text())


def _with_headers(path: Path) -> list[Path]:
    names = re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
    own = [(path.parent / name).resolve() for name in names]
    headers = [it if it.exists() else ROOT / "include" / it.name for it in own]
    return [file for header in headers for file in _with_headers(header)] + [path]


def _fields(declaration: str) -> list[Field]:
    """Reads `const T *a, *b` or `u64 words[2]`."""
    found = re.fullmatch(r"\s*(const )?(\w+)(.*)", declaration, re.DOTALL)
    if not found or re.search(r"[<:=]|\[\D", declaration):
        raise SystemExit(f"cannot tell the words of `{declaration}`; use plain types and sizes")
    declarators = re.findall(r"(\*?)\s*(\w+)(?:\[(\d+)\])?", found[3])
    return [
        Field(name, found[2], bool(star), bool(found[1]), int(count or 1))
        for star, name, count in declarators
    ]
