// Communication between blocks of one launch.
//
// Blocks start in no promised order. So work that waits is claimed by ticket, and waits only for
// lower tickets, whose holders are running.
#pragma once

#include <cuda/atomic>

#include "base.cuh"

template <class Word>
using Shared = cuda::atomic_ref<Word, cuda::thread_scope_device>;

// The whole block must call, and gets one ticket.
DEVICE u64 take_ticket(u64* counter) {
    __shared__ u64 ticket;
    __syncthreads();
    if (threadIdx.x == 0) ticket = atomicAdd(counter, 1ull);
    __syncthreads();
    return ticket;
}

// Releases this thread's writes. Returns true in the last of `arrivals` threads to call, which has
// then acquired those of all the others, and leaves the counter at zero.
DEVICE bool counts_last(u64* counter, u64 arrivals) {
    const bool last =
        Shared<u64>(*counter).fetch_add(1, cuda::memory_order_acq_rel) == arrivals - 1;
    if (last) *counter = 0;
    return last;
}

// The same for blocks. The whole block must call.
DEVICE bool arrives_last(u64* counter, u64 blocks) {
    __syncthreads();
    return __syncthreads_or(threadIdx.x == 0 && counts_last(counter, blocks));
}

// A word that is its own flag carries all there is to know, so it needs no ordering: that saves a
// fence and a second trip to memory on each link of a chain of dependencies.

template <class Word>
DEVICE void announce(Word* address, Word word) {
    Shared<Word>(*address).store(word, cuda::memory_order_relaxed);
}

template <class Word>
DEVICE Word poll(Word* address) {
    return Shared<Word>(*address).load(cuda::memory_order_relaxed);
}
