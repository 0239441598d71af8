// Dense × dense in half precision with `f32` sums, on Hopper's tensor cores.
// Variants: half
// Only: sm_90a
//
// Four warps multiply 64 rows together, straight from shared memory. Each factor keeps its layout
// there, as runs of 128 bytes in which the 16-byte chunks are swizzled by the run's number. The
// contiguous lines of both factors must be aligned to such chunks.

#include "tensor.cuh"

EXPORTED u32 HALF_ROWS = 128, HALF_COLS = 256, HALF_THREADS = 256;
constexpr u32 HALF_STAGES = 4;
// Elements in a run, and terms in a stage.
constexpr u32 RUN = 64, RUN_BYTES = 128, CHUNK = 8, SWIZZLE_BYTES = 1024;
constexpr u32 STAGE_BYTES = (HALF_ROWS + HALF_COLS) * RUN_BYTES;
EXPORTED u32 HALF_SHARED_BYTES = HALF_STAGES * STAGE_BYTES + SWIZZLE_BYTES;

// Copies so many elements, and zeros for the rest. A chunk that is cut may end its array, where
// nothing must be fetched beyond it.
DEVICE void copy_chunk(u32 to, const Stored* from, u32 count) {
    if (count % CHUNK == 0) return start_copy<16>(to, from, count * sizeof(Stored));
    auto* elements = static_cast<Stored*>(__cvta_shared_to_generic(to));
#pragma unroll 1
    for (u32 at = 0; at < CHUNK; ++at) elements[at] = at < count ? from[at] : Stored{};
}

// A run holds the terms of a line if BY_LINES. Otherwise it holds one term of 64 lines.
template <u32 LINES, bool BY_LINES>
struct Stream {
    static constexpr u32 ABREAST = HALF_THREADS / CHUNK, COUNT = LINES / ABREAST;
    const u32 chunk = threadIdx.x % CHUNK, run = threadIdx.x / CHUNK;
    const int lines;
    const u64 apart;
    const Stored* next;

    DEVICE Stream(const Factor& factor, u64 first_line)
        : lines(int(min(factor.lines - first_line, u64(LINES)))),
          apart(BY_LINES ? factor.grid.down : factor.grid.across),
          next(factor.grid.at(first_line, 0) + run * apart + chunk * CHUNK) {}

    DEVICE void start(u32 stage, int terms) {
        const u32 to = stage + run * RUN_BYTES + (chunk ^ run % 8) * 16;
        const bool is_whole = terms == RUN && lines == LINES;
        auto copy_all = [&](auto count) {
#pragma unroll
            for (u32 turn = 0; turn < COUNT; ++turn) {
                const u32 outer = BY_LINES ? turn * ABREAST : turn * ABREAST % RUN,
                          inner = BY_LINES ? 0 : turn * ABREAST / RUN * RUN;
                copy_chunk(to + turn * ABREAST * RUN_BYTES, next + outer * apart + inner,
                           count(int(run + outer), int(chunk * CHUNK + inner)));
            }
        };
        if (is_whole) copy_all([](int, int) { return CHUNK; });
        else
            copy_all([&](int outer, int inner) {
                const int left = (BY_LINES ? terms : lines) - inner;
                return outer < (BY_LINES ? lines : terms) ? min(max(left, 0), int(CHUNK)) : 0;
            });
        next += BY_LINES ? RUN : RUN * apart;
    }

    // What the tensor cores are told of 16 terms: their address, the distances between groups of 64
    // lines and of 8 runs, and the swizzle.
    static DEVICE u64 describe(u32 first_run, u32 step) {
        const u32 address = first_run + step * (BY_LINES ? 32 : 16 * RUN_BYTES);
        return u64(address >> 4 & 0x3fff) | u64(BY_LINES ? 1 : RUN * RUN_BYTES >> 4) << 16 |
               u64(SWIZZLE_BYTES >> 4) << 32 | 1ull << 62;
    }
};

#define FOUR(at) "+f"(sums[at]), "+f"(sums[at + 1]), "+f"(sums[at + 2]), "+f"(sums[at + 3])
#define SIXTEEN(at) FOUR(at), FOUR(at + 4), FOUR(at + 8), FOUR(at + 12)
#define SIXTY_FOUR(at) SIXTEEN(at), SIXTEEN(at + 16), SIXTEEN(at + 32), SIXTEEN(at + 48)
#define SPELLED(type) #type
#define NAME_OF(type) SPELLED(type)

// Starts to add a 64×16 times a 16×256 matrix to the sums of four warps.
template <bool A_BY_LINES, bool B_BY_LINES>
DEVICE void start_multiply_add(f32 (&sums)[128], u64 a, u64 b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n256k16.f32." NAME_OF(SCALAR) "." NAME_OF(SCALAR) " {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, "
                 "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, "
                 "%47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, "
                 "%62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, "
                 "%77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, "
                 "%92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, "
                 "%106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, "
                 "%119, %120, %121, %122, %123, %124, %125, %126, %127 "
                 "}, %128, %129, 1, 1, 1, %130, %131;"
                 : SIXTY_FOUR(0), SIXTY_FOUR(64)
                 : "l"(a), "l"(b), "n"(int(!A_BY_LINES)), "n"(int(!B_BY_LINES)));
}

template <bool A_BY_LINES, bool B_BY_LINES>
DEVICE void multiply(const Gemm& call) {
    extern __shared__ uint4 room[];
    const u32 first_stage =
        (u32(__cvta_generic_to_shared(room)) + SWIZZLE_BYTES - 1) & -SWIZZLE_BYTES;
    auto stage_at = [&](u32 number) { return first_stage + number % HALF_STAGES * STAGE_BYTES; };
    Place own;
    if (!call.locate(HALF_ROWS, HALF_COLS, own)) return;
    Stream<HALF_ROWS, A_BY_LINES> a(own.a, own.top);
    Stream<HALF_COLS, B_BY_LINES> b(own.b, own.left);
    u64 unloaded = own.terms;
    auto start = [&](u32 number) {
        const int terms = int(min(unloaded, u64(RUN)));
        if (terms > 0)
            a.start(stage_at(number), terms),
                b.start(stage_at(number) + HALF_ROWS * RUN_BYTES, terms);
        unloaded -= terms;
        end_stage();
    };
    // One stage is being multiplied while the next starts, so the others can be on their way.
#pragma unroll 1
    for (u32 number = 0; number < HALF_STAGES - 2; ++number) start(number);

    f32 sums[128] = {};
    const u32 warp = threadIdx.x / WARP, stages = u32(divide_up(own.terms, RUN));
#pragma unroll 1
    for (u32 number = 0; number < stages; ++number) {
        await_stages<HALF_STAGES - 3>();
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncthreads();
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (u32 step = 0; step < RUN / 16; ++step)
            start_multiply_add<A_BY_LINES, B_BY_LINES>(
                sums, a.describe(stage_at(number) + warp / 4 * RUN * RUN_BYTES, step),
                b.describe(stage_at(number) + HALF_ROWS * RUN_BYTES, step));
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        start(number + HALF_STAGES - 2);
        asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : SIXTY_FOUR(0), SIXTY_FOUR(64)::"memory");

    auto pair = [&](u32 i, u32 j) {
        return Vector<2>{sums[4 * j + 2 * i], sums[4 * j + 2 * i + 1]};
    };
    write_pieces<2, HALF_COLS / 8>(call, own, call.is_whole(own, HALF_ROWS, HALF_COLS), 16 * warp,
                                   0, pair);
}

// Each is named for what is contiguous in A, and in B.
KERNEL __launch_bounds__(HALF_THREADS) half_rows_rows(Gemm call) { multiply<true, false>(call); }

KERNEL __launch_bounds__(HALF_THREADS) half_rows_columns(Gemm call) { multiply<true, true>(call); }

KERNEL __launch_bounds__(HALF_THREADS) half_columns_rows(Gemm call) {
    multiply<false, false>(call);
}

KERNEL __launch_bounds__(HALF_THREADS) half_columns_columns(Gemm call) {
    multiply<false, true>(call);
}
