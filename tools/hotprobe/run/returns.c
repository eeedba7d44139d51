#include "returns.h"

#include "probe/map.h"

/* As register_kretprobe() and register_fprobe() size their pools. */
constexpr size_t MINIMUM_POOL_SIZE = 10;
constexpr size_t INSTANCES_PER_CPU = 2;

extern const char returns_program[];

struct pending_bound {
	uint64_t pool_size, total;
};

bool returns_can_be_missed(const struct attachment *attachment)
{
	return attachment->provider->can_miss_returns && attachment->on_return;
}

bool returns_prepare(struct returns *returns, const struct run *run)
{
	struct compile_request request = run->compiling;
	struct parameters none = {};

	if (returns->context.probe)
		return true;
	request.name = "returns.c";
	request.text = returns_program;
	request.parameters = &none;

	struct probe *probe = returns->context.probe = probe_compile(&request, &(bool){});
	return probe && (returns->balance = probe_map(
				 probe, &(struct map_shape){ "unreturned", BPF_MAP_TYPE_ARRAY,
							     sizeof(int), sizeof(int64_t) })) >= 0;
}

bool returns_watch(struct returns *returns, struct attachment attachment)
{
	attachment.function = "count_call";
	attachment.on_return = false;
	returns->call_counts = probe_map(returns->context.probe,
					 &(struct map_shape){ "call_counts", BPF_MAP_TYPE_HASH,
							      sizeof(uint64_t), sizeof(uint64_t) });
	return returns->call_counts >= 0 && attach(&returns->context, &attachment);
}

bool returns_reset(const struct returns *returns)
{
	return !returns->context.probe_count ||
	       map_write(returns->balance, &(int){ 0 }, &(int64_t){ 0 });
}

/* A function cannot have more calls under way than it has had calls, or than its pool holds. */
static void add_function_bound(const void *key, const void *call_count, void *context)
{
	struct pending_bound *bound = context;

	bound->total += MIN(*(const uint64_t *)call_count, bound->pool_size);
}

bool returns_count_missed(const struct returns *returns, uint64_t *missed_count)
{
	size_t instance_count = INSTANCES_PER_CPU * map_cpu_count();
	struct pending_bound bound = { MAX(MINIMUM_POOL_SIZE, instance_count) };
	int64_t balance;

	*missed_count = 0;
	if (!returns->context.probe_count)
		return true;
	/* The functions of one link share a pool. */
	FOR_EACH (link, returns->context.kprobe_links)
		bound.pool_size = MAX(bound.pool_size, link->function_count * instance_count);
	if (!map_read(returns->balance, &(int){ 0 }, &balance) ||
	    !map_walk(&(struct map_walk){ returns->call_counts, sizeof(uint64_t), sizeof(uint64_t),
					  .visit = add_function_bound, &bound }))
		return false;
	*missed_count = (uint64_t)MAX(balance - (int64_t)bound.total, 0);
	return true;
}

void returns_release(struct returns *returns)
{
	attach_context_release(&returns->context);
	probe_free(returns->context.probe);
}
