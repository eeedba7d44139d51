#include "attach/call_filter.h"

#include <unistd.h>

#include "probe/map.h"

/* A jump that has not arrived after this long went to a function that is not probed. */
constexpr useconds_t JUMP_TIMEOUT_US = 50'000;

extern const char call_filter_program[];

struct jump_search {
	uint64_t cutoff_ns, latest_ns, call_count;
};

[[nodiscard]] static struct attach_context *get_filter(struct attach_context *context)
{
	struct compile_request request = *context->compiling;
	struct parameters parameters = {};

	if (context->call_filter)
		return context->call_filter;
	parameters_set(&parameters, "FUNCTION_ID", 0);
	parameters_set(&parameters, "ROLES", 0);
	request.name = "call_filter.c";
	request.text = call_filter_program;
	request.parameters = &parameters;

	struct probe *probe = probe_compile(&request, &(bool){});
	if (probe) {
		context->call_filter = NEW(struct attach_context);
		context->call_filter->probe = probe;
	}
	return context->call_filter;
}

[[nodiscard]] static bool set_handler(struct attach_context *filter, uint32_t function_id,
				      int program)
{
	int map = probe_map(filter->probe,
			    &(struct map_shape){ "handlers", BPF_MAP_TYPE_PROG_ARRAY,
						 sizeof(function_id), sizeof(program) });

	return map >= 0 && map_write(map, &function_id, &program);
}

bool call_filter_attach(struct attach_context *context, const struct attachment *attachment,
			const struct probe_sites *sites)
{
	/* A BPF tail call's two programs must be of one kind. */
	struct program_kind kind = user_probes_choose_kind(context, attachment->function);
	int program = provider_load(context, attachment->function, kind);
	struct attach_context *filter = program < 0 ? nullptr : get_filter(context);
	const char *function = attachment->on_return ? "filter_return" : "filter_entry";
	AUTO_FREE_ARRAY address_list addresses = {};

	if (!filter)
		return false;

	uint32_t function_id = (uint32_t)filter->probe_count++;
	probe_set_parameter(filter->probe, "FUNCTION_ID", function_id);
	/* In the order of `sites`, no call or jump is recorded before its end is probed. */
	FOR_EACH (site, sites->filtered) {
		APPEND(addresses, site->address);
		if (site + 1 < sites->filtered.items + sites->filtered.count &&
		    site[1].roles == site->roles && site[1].binary == site->binary)
			continue;
		kind.variant = (uint32_t)filter->programs.count;
		probe_set_parameter(filter->probe, "ROLES", site->roles);
		if (!user_probes_attach(filter, &(struct user_probes){ function, kind, site->binary,
								       &addresses }))
			return false;
		addresses.count = 0;
	}
	return set_handler(filter, function_id, program);
}

static void add_pending_jump(const void *key, const void *value, void *context)
{
	const struct pending_call *call = value;
	struct jump_search *search = context;

	if ((call->jump_roles & ROLE_DYNAMIC_TAIL_CALL) && call->jump_ns <= search->cutoff_ns) {
		search->latest_ns = MAX(search->latest_ns, call->jump_ns);
		search->call_count += call->call_count;
	}
}

[[nodiscard]] static bool find_pending_jumps(struct probe *probe, struct jump_search *search)
{
	struct map_shape shape = { "pending_calls", BPF_MAP_TYPE_LRU_HASH, sizeof(struct call_key),
				   sizeof(struct pending_call) };
	int map = probe_map(probe, &shape);

	return map >= 0 && map_walk(&(struct map_walk){ map, shape.key_size, shape.value_size,
							.visit = add_pending_jump, search });
}

bool call_filter_count_missed(const struct attach_context *filter, uint64_t *missed_count)
{
	int map = probe_map(filter->probe,
			    &(struct map_shape){ "missed_returns", BPF_MAP_TYPE_PERCPU_ARRAY,
						 sizeof(int), sizeof(uint64_t) });
	struct jump_search search = { .cutoff_ns = UINT64_MAX };
	uint64_t replaced_count = 0;

	/* The counter is read first, so that a call that moves to it is not counted twice. */
	if (map < 0 || !map_sum_per_cpu(map, 0, &replaced_count) ||
	    !find_pending_jumps(filter->probe, &search))
		return false;
	if (search.call_count) {
		usleep(JUMP_TIMEOUT_US);
		search = (struct jump_search){ .cutoff_ns = search.latest_ns };
		if (!find_pending_jumps(filter->probe, &search))
			return false;
	}
	*missed_count += replaced_count + search.call_count;
	return true;
}
