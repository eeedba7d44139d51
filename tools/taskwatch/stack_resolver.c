#include "stack_resolver.h"

static size_t count_frames(int32_t size, size_t slot_count)
{
	return MIN((size_t)MAX(size, 0) / sizeof(uint64_t), slot_count);
}

size_t get_frame_count(const struct frames_record *record)
{
	return count_frames(record->kernel_size, FRAME_SLOTS);
}

static strings name_frames(struct stack_names *names, const struct frames_record *record,
			   size_t kernel_count, size_t user_count)
{
	strings frames = {};

	names->from_tracepoint = true;
	stack_names_add_kernel(names, record->frames, MIN(kernel_count, KERNEL_FRAME_SLOTS - 1),
			       &frames);
	if (kernel_count == KERNEL_FRAME_SLOTS)
		strings_add(&frames, TRUNCATED_FRAME);

	size_t first_user_index = frames.count;
	stack_names_add_user(names, (pid_t)record->record.event.subject.ids.pid,
			     record->frames + KERNEL_FRAME_SLOTS,
			     MIN(user_count, USER_FRAME_SLOTS - 1), &frames);
	/* Naming also stops at an address that is in no mapping. */
	if (frames.count - first_user_index < user_count)
		strings_add(&frames, TRUNCATED_FRAME);
	return frames;
}

/* The table's key is the names and not the addresses, so the processes of one program share it. */
struct blocked_stack *stack_resolver_find_blocked_stack(struct stack_resolver *resolver,
							const struct frames_record *record)
{
	size_t kernel_count = count_frames(record->kernel_size, KERNEL_FRAME_SLOTS);
	size_t user_count = count_frames(record->user_size, USER_FRAME_SLOTS);
	uint64_t hash = XXH3_64bits_withSeed(record->frames, kernel_count * sizeof(uint64_t),
					     record->record.event.subject.ids.pid);

	hash = XXH3_64bits_withSeed(record->frames + KERNEL_FRAME_SLOTS,
				    user_count * sizeof(uint64_t), hash);

	struct cached_stack *cached = &resolver->stack_cache[hash % countof(resolver->stack_cache)];
	if (!cached->stack || cached->hash != hash) {
		strings frames = name_frames(&resolver->names, record, kernel_count, user_count);

		*cached =
			(struct cached_stack){ hash, stack_table_add(&resolver->blocked, frames) };
	}
	return cached->stack;
}

bool stack_resolver_is_interrupt(struct stack_resolver *resolver,
				 const struct frames_record *record)
{
	size_t count = get_frame_count(record);
	uint64_t hash = XXH3_64bits(record->frames, count * sizeof(uint64_t));
	struct cached_context *cached =
		&resolver->context_cache[hash % countof(resolver->context_cache)];

	if (cached->hash != hash)
		*cached = (struct cached_context){
			hash, stack_names_get_context(&resolver->names, record->frames, count)
		};
	if (cached->context != CONTEXT_TASK)
		return cached->context == CONTEXT_INTERRUPT;
	/* Without symbols an interrupt is the likelier cause: page faults seldom wake a task. */
	return (record->record.event.flags & WOKEN_BY_INTERRUPT) || !resolver->names.kernel;
}

void stack_resolver_release(struct stack_resolver *resolver)
{
	stack_table_release(&resolver->blocked);
	stack_names_release(&resolver->names);
}
