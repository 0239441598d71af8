"""Compiles cuda-kernels to compressed PTX, and writes the Rust table of its kernels.

python3 scripts/kernels           brings cuda-kernels/generated up to date
python3 scripts/kernels --check   fails unless it is, and needs no CUDA toolkit
"""

import gzip
import hashlib
import inspect
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import table
from sources import GENERATED, ROOT, Source, all_sources

TOOLKIT_SCRIPT = ROOT.parent / "scripts/cuda-toolkit.sh"
FLAGS = ["-ptx", "-std=c++17", "-fmad=false", "-Werror", "all-warnings"]

# A driver refuses an instruction set that is newer than itself, whatever the code uses.
ISA = "7.0"

# For a source that only Hopper runs. The oldest driver that is supported has this one.
HOPPER_ISA = "8.0"

# A source is assembled for these beside its oldest. Turing (T4) holds the fewest threads.
ARCHITECTURES = [75, 90]
RESIDENT_THREADS_OF_A_T4 = 1024
REGISTERS = 65536

# A digest of each source's inputs and outputs, so that only what changed is compiled or checked.
DIGESTS = GENERATED / "digests.txt"
TABLE = GENERATED / "kernels.rs"


def modules(source: Source) -> list[Path]:
    return [source.module(*variant) for variant in source.variants()]


def digest(source: Source) -> str:
    files = [TOOLKIT_SCRIPT, *source.files(), *modules(source)]
    contents = [file.read_bytes() if file.exists() else b"" for file in files]
    settings = " ".join([*FLAGS, ISA, str(ARCHITECTURES), inspect.getsource(portable)]).encode()
    return f"{source.name} {hashlib.sha256(b'|'.join([settings, *contents])).hexdigest()}"


def portable(ptx: str) -> str:
    """Makes the compiler's output suit every checkout, driver and GPU."""

    def fit_bounds(found: re.Match[str]) -> str:
        # A cap on registers gives the same code, and asks for no more threads than a GPU holds.
        threads = int(found[2]) * int(found[3])
        cap = f"{found[1]}.maxnreg {REGISTERS // threads // 8 * 8}"
        return cap if threads > RESIDENT_THREADS_OF_A_T4 else found[0]

    # libcu++ leaves unused globals whose names hash the checkout's path.
    ptx = re.sub(r"^\.global .*_INTERNAL_.*\n", "", ptx, flags=re.MULTILINE)
    # This hint is the one thing that needs a newer instruction set.
    ptx = re.sub(r'\t\.pragma "used_bytes_mask .*\n', "", ptx)
    ptx = re.sub(r"(\.maxntid (\d+), 1, 1\n)\.minnctapersm (\d+)", fit_bounds, ptx)
    return re.sub(r"^\.version .*", f".version {ISA}", ptx, flags=re.MULTILINE)


def compile_module(tools: Path, source: Source, scalar: str, width: str) -> None:
    """Also assembles the module, which is what shows that it keeps to the instruction set."""
    names = {"SCALAR": scalar, "COLUMN": width}
    defines = [f"-D{name}={value}" for name, value in names.items() if value]
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "module.ptx")
        newer = [str(it) for it in ARCHITECTURES if it > source.oldest]
        targets = [source.only] if source.only else [str(source.oldest), *newer]
        options = [*FLAGS, *defines, f"-arch=compute_{targets[0]}", "-I", str(ROOT / "include")]
        subprocess.run([tools / "nvcc", *options, "-o", ptx, source.path], check=True)
        version = HOPPER_ISA if source.only else ISA
        ptx.write_text(portable(ptx.read_text()).replace(f".version {ISA}", f".version {version}"))
        for architecture in targets:
            options = [f"-arch=sm_{architecture}", "--warning-as-error", "-o", os.devnull]
            subprocess.run([tools / "ptxas", *options, ptx], check=True)
        source.module(scalar, width).write_bytes(gzip.compress(ptx.read_bytes(), mtime=0))


def main() -> None:
    sources = all_sources()
    recorded = DIGESTS.read_text().splitlines() if DIGESTS.exists() else []
    stale = [source for source in sources if digest(source) not in recorded]
    strays = set(GENERATED.glob("*.gz")) - {it for source in sources for it in modules(source)}

    if sys.argv[1:] == ["--check"]:
        faults = [source.name for source in stale] + [stray.name for stray in strays]
        if faults or TABLE.read_text() != table.text():
            sys.exit(f"out of date: {', '.join(faults) or TABLE.name}; run python3 scripts/kernels")
        return

    GENERATED.mkdir(exist_ok=True)
    TABLE.write_text(table.text())
    for stray in strays:
        stray.unlink()
    tools = Path(subprocess.check_output(TOOLKIT_SCRIPT, text=True).strip(), "bin")
    current = set(sources) - set(stale)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for source in stale:
            jobs = [pool.submit(compile_module, tools, source, *it) for it in source.variants()]
            for job in jobs:
                job.result()
            current.add(source)
            DIGESTS.write_text("".join(f"{digest(it)}\n" for it in sources if it in current))


main()
