// Cutting sorted slots into tasks.
// Variants: none

#include "indices.cuh"
#include "tasks.cuh"

KERNEL mark_tasks(Indices keys, u64 slots, Indices starts_task) {
    const u64 slot = global_thread();
    if (slot >= slots) return;
    const u64 key = keys[slot], slots_per_task = WARP >> key % KEYS_PER_LEVEL;
    starts_task.set(slot, ((slot - keys.lower_bound(0, slot, key)) & (slots_per_task - 1)) == 0);
}

// Writes each task's first slot, and then the number of slots. A task's gate is one of the slots
// with the fewest lanes `lag` levels before it, which come first in their level.
KERNEL list_tasks(Indices tasks_before, u64 slots, Indices keys, Indices order, u64 lag,
                  Indices tasks, Indices gates) {
    u64 slot = global_thread();
    if (slot > slots || (slot < slots && tasks_before[slot + 1] == tasks_before[slot])) return;
    const u64 task = tasks_before[slot];
    tasks.set(task, slot);
    if (slot == slots) return;

    if (const u64 level = keys[slot] / KEYS_PER_LEVEL; level >= lag) {
        const u64 first = keys.lower_bound(0, slot, task_key(level - lag, 0));
        slot = first + task % (keys.lower_bound(first, slot, keys[first] + 1) - first);
    }
    gates.set(task, order[slot]);
}

// Writes each level's first slot, and then the number of slots.
KERNEL list_levels(Indices keys, u64 slots, u64 levels, u64* starts) {
    const u64 level = global_thread();
    if (level <= levels) starts[level] = keys.lower_bound(0, slots, task_key(level, 0));
}
