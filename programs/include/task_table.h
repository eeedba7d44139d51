/*
 * A `struct task_entry` for each task that needs one. It is found by the task's address, which
 * survives exec and is not reused until free_entry() has run.
 */
#pragma once

#include "task.h"

#define TASK_SLOT_BITS 11
/* The slots make a probe faster and its load slower, so a program defines this to get them. */
#ifndef USE_TASK_SLOTS
#define USE_TASK_SLOTS 0
#endif

struct task_slot {
	struct task_slot_header header;
	struct task_entry entry;
};

/* A hash lookup costs more than the rest of a probe, so a task first tries for a slot. */
BPF_ARRAY(task_slots, struct task_slot, 1 << TASK_SLOT_BITS);
BPF_HASH(task_table, u64, struct task_entry, 1);

static struct task_slot *get_slot(u64 address)
{
	int index = hash_address(address, TASK_SLOT_BITS);

	return USE_TASK_SLOTS ? task_slots.lookup(&index) : NULL;
}

/* libbcc has no compare-and-swap. Of two CPUs that claim at once, at least one sees the other. */
static struct task_entry *claim_slot(u64 address)
{
	struct task_slot *slot = get_slot(address);

	if (!slot || slot->header.claim_count)
		return NULL;
	lock_xadd(&slot->header.claim_count, 1);
	if (*(volatile u64 *)&slot->header.claim_count != 1) {
		lock_xadd(&slot->header.claim_count, -1);
		return NULL;
	}
	__builtin_memset(&slot->entry, 0, sizeof(slot->entry));
	/* Added, so that its order against the last owner's release does not matter. */
	lock_xadd(&slot->header.address, address);
	return &slot->entry;
}

static struct task_entry *find_entry(struct task task)
{
	u64 address = (u64)task.pointer;
	struct task_slot *slot = get_slot(address);

	if (slot && slot->header.address == address)
		return &slot->entry;
	return task_table.lookup(&address);
}

/* A new entry is all zeroes. It returns NULL if the table is full, and the caller counts the loss.
 */
static struct task_entry *add_entry(struct task task)
{
	u64 address = (u64)task.pointer;
	struct task_entry *entry = claim_slot(address), zeroes;

	if (entry)
		return entry;
	__builtin_memset(&zeroes, 0, sizeof(zeroes));
	task_table.insert(&address, &zeroes);
	return task_table.lookup(&address);
}

static struct task_entry *find_or_add_entry(struct task task)
{
	struct task_entry *entry = find_entry(task);

	return entry ? entry : add_entry(task);
}

static void remove_entry(u64 address)
{
	struct task_slot *slot = get_slot(address);

	if (slot && slot->header.address == address) {
		lock_xadd(&slot->header.address, -address);
		lock_xadd(&slot->header.claim_count, -1);
	}
	task_table.delete(&address);
}

/* On sched_process_free. */
int free_entry(struct bpf_raw_tracepoint_args *ctx)
{
	remove_entry(ctx->args[0]);
	return 0;
}
