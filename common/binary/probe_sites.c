#include "binary/probe_sites.h"

#include <inttypes.h>

#include "binary/function_flow.h"
#include "binary/imports.h"

/* Enough for the instructions that PROBE_USE_NEXT skips. */
constexpr uint64_t PROLOGUE_SIZE = 64;

/* Advances `*address` to an instruction that can be probed. `range` starts at an instruction. */
[[nodiscard]] static bool select_instruction(const struct binary *binary,
					     const struct code_range *range, bool reads_arguments,
					     uint64_t *address)
{
	AUTO_FREE_ARRAY machine_code code = {};

	binary_decode(binary, range, &code);
	FOR_EACH (instruction, code) {
		if (instruction->address != *address)
			continue;
		if (instruction->probe_support != PROBE_USE_NEXT &&
		    (reads_arguments ||
		     instruction->probe_support != PROBE_USE_NEXT_WITHOUT_ARGUMENTS))
			return instruction->probe_support == PROBE_SUPPORTED ||
			       fail("the kernel cannot probe the instruction at 0x%" PRIx64,
				    *address);
		*address += instruction->length;
	}
	return *address == range->start ||
	       fail("0x%" PRIx64 " is not the start of an instruction", *address);
}

[[nodiscard]] static bool select_start(const struct binary *binary, uint64_t *address)
{
	return select_instruction(binary, &(struct code_range){ *address, PROLOGUE_SIZE }, true,
				  address);
}

/* For a site at which the call filter reads only the stack pointer and the return address. */
[[nodiscard]] static bool select_filter_site(const struct binary *binary, uint64_t *address)
{
	return select_instruction(binary, &(struct code_range){ *address, PROLOGUE_SIZE }, false,
				  address);
}

/*
 * A Go function first checks its stack, and if that is too small it jumps to code that grows the
 * stack and restarts the function. Only the instruction after the check runs once for each call.
 */
static uint64_t skip_stack_check(const struct binary *binary, const struct code_range *range)
{
	AUTO_FREE_ARRAY machine_code code = {};
	uint64_t address = range->start, block_start = 0, growth_start = 0, growth_end = 0;
	uint64_t last_call = 0;

	binary_decode(binary, range, &code);
	FOR_EACH (instruction, code) {
		/* A loop can jump to the start too, but a function without a check makes no call.
		 */
		if (instruction->flow == FLOW_CALL)
			last_call = instruction->address;
		if (instruction->flow == FLOW_JUMP && instruction->target == range->start &&
		    last_call && last_call >= block_start) {
			growth_start = block_start;
			growth_end = instruction->address;
		}
		if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_RETURN)
			block_start = instruction->address + instruction->length;
	}
	FOR_EACH (instruction, code) {
		if (instruction->flow == FLOW_NEXT)
			continue;
		if (instruction->flow != FLOW_JUMP || instruction->target < growth_start ||
		    instruction->target >= growth_end)
			break;
		address = instruction->address + instruction->length;
	}
	return address;
}

static void add_site(struct probe_sites *sites, const struct binary *binary, uint64_t address,
		     enum site_role role)
{
	FOR_EACH (site, sites->filtered) {
		if (site->binary == binary && site->address == address) {
			site->roles |= role;
			return;
		}
	}
	APPEND(sites->filtered, (struct probe_site){ binary, address, role });
}

static int compare_sites(const void *left, const void *right)
{
	const struct probe_site *a = left, *b = right;

	return COMPARE(a->roles, b->roles) ?: COMPARE(a->binary->descriptor, b->binary->descriptor);
}

[[nodiscard]] static bool add_jump(struct probe_sites *sites, struct binary *binary,
				   const struct machine_instruction *jump, enum site_role role)
{
	uint64_t address = jump->address, next = jump->address + jump->length;
	struct code_range range;

	if (!select_filter_site(binary, &address))
		return false;
	add_site(sites, binary, address, role);
	if (!jump->is_conditional || !binary_find_range(binary, address, &range) ||
	    next - range.start >= range.size)
		return true;
	if (!select_filter_site(binary, &next))
		return false;
	add_site(sites, binary, next, ROLE_NOT_TAKEN);
	return true;
}

/* Adds the jumps that lead to `entry_site`, the probed instruction for `start`. */
[[nodiscard]] static bool add_loops(struct probe_sites *sites, struct binary *binary,
				    const struct function_flow *flow, uint64_t start,
				    uint64_t entry_site)
{
	FOR_EACH (jump, flow->local_jumps) {
		if (jump->target >= start && jump->target <= entry_site &&
		    !add_jump(sites, binary, jump, ROLE_LOOP))
			return fail("a loop jumps to its entry, and %s", error_message());
	}
	return true;
}

bool probe_sites_find_entry(struct binary *binary, const struct function_match *match,
			    struct probe_sites *sites)
{
	uint64_t *address = APPEND(sites->instructions, match->address);
	struct code_range range;

	if (!binary_find_range(binary, *address, &range))
		return match->symbol ? select_start(binary, address)
				     : fail("no function contains that address");
	if (!match->symbol)
		return select_instruction(binary, &range, true, address);
	if (binary->is_go)
		*address = skip_stack_check(binary, &range);

	uint64_t start = *address;
	if (!select_start(binary, address))
		return false;

	AUTO_FLOW struct function_flow flow = function_flow_analyze(binary, &range);
	/* A fragment is entered only by jumps. */
	if (flow.has_valid_boundaries && binary_is_entry(binary, &range) &&
	    !add_loops(sites, binary, &flow, start, *address))
		return false;
	if (sites->filtered.count) {
		add_site(sites, binary, *address, ROLE_ENTRY);
		sites->instructions.count = 0;
		SORT(sites->filtered, compare_sites);
	}
	return true;
}

/* The exits of a function, and of all that it reaches by tail calls. */
struct exit_search {
	struct probe_sites *sites;
	/* The first is the probed function. */
	ARRAY_OF(struct reached_function {
		struct binary *binary;
		struct code_range range;
	})
	functions;
	bool is_recursive;
};

static bool is_probed_entry(const struct exit_search *search, const struct binary *binary,
			    uint64_t address)
{
	return binary == search->functions.items[0].binary &&
	       address == search->functions.items[0].range.start;
}

[[nodiscard]] static bool add_callee(struct exit_search *search, struct binary *binary,
				     uint64_t address)
{
	struct code_range range;

	if (!binary_find_range(binary, address, &range))
		return fail("it jumps to unknown code at 0x%" PRIx64, address);
	search->is_recursive |= is_probed_entry(search, binary, address);
	FOR_EACH (known, search->functions) {
		if (known->binary == binary && known->range.start == range.start)
			return true;
	}
	APPEND(search->functions, (struct reached_function){ binary, range });
	return true;
}

[[nodiscard]] static bool add_tail_call(struct exit_search *search, struct binary *binary,
					const struct tail_call *call)
{
	AUTO_FREE_ARRAY address_list targets = {};
	struct binary *callee_binary = binary;
	struct code_range range;

	if (call->target)
		APPEND(targets, call->target);
	else if (!call->relocation)
		return fail("it makes a tail call through a pointer at 0x%" PRIx64
			    ", so its return instructions are unknown",
			    call->jump.address);
	else if (call->relocation->resolver)
		function_search_find_implementations(binary, call->relocation->resolver, &targets);
	else
		callee_binary = imports_resolve(search->functions.items[0].binary,
						call->relocation->name, &targets);
	if (!callee_binary)
		return fail("it makes a tail call to another file: %s", error_message());
	if (!targets.count)
		return fail("it makes a tail call to an IFUNC whose implementations are unknown");
	FOR_EACH (target, targets) {
		if (!add_callee(search, callee_binary, *target))
			return false;
	}
	/* A jump into the middle of a function passes no entry. */
	if (binary_find_range(callee_binary, targets.items[0], &range) &&
	    range.start != targets.items[0])
		return true;
	return add_jump(search->sites, binary, &call->jump,
			call->relocation &&
					!is_probed_entry(search, callee_binary, targets.items[0])
				? ROLE_DYNAMIC_TAIL_CALL
				: ROLE_TAIL_CALL);
}

[[nodiscard]] static bool check_flow(const struct function_flow *flow,
				     const struct code_range *range)
{
	return (flow->is_complete && range->size) ||
	       fail("its return instructions cannot all be found or probed");
}

[[nodiscard]] static bool add_function_sites(struct exit_search *search, size_t index)
{
	struct reached_function function = search->functions.items[index];
	struct binary *binary = function.binary;
	AUTO_FLOW struct function_flow flow = function_flow_analyze(binary, &function.range);
	uint64_t entry_site = function.range.start;

	if (!check_flow(&flow, &function.range) || !select_filter_site(binary, &entry_site) ||
	    !add_loops(search->sites, binary, &flow, function.range.start, entry_site))
		return false;
	add_site(search->sites, binary, entry_site, index ? ROLE_CALLEE_ENTRY : ROLE_ENTRY);
	FOR_EACH (address, flow.returns)
		add_site(search->sites, binary, *address, ROLE_RETURN);
	FOR_EACH (call, flow.tail_calls) {
		if (!add_tail_call(search, binary, call))
			return false;
	}
	return true;
}

static void repeat_returns(struct probe_sites *sites)
{
	for (size_t i = 0, count = sites->filtered.count; i < count; i++) {
		struct probe_site site = sites->filtered.items[i];

		site.roles &= ROLE_RETURN;
		for (int repeat = 1; site.roles && repeat < RETURN_REPEAT_LIMIT; repeat++)
			APPEND(sites->filtered, site);
	}
}

[[nodiscard]] static bool find_filtered_returns(struct binary *binary,
						const struct code_range *range,
						struct probe_sites *sites)
{
	struct exit_search search = { sites };
	size_t index = 0;

	APPEND(search.functions, (struct reached_function){ binary, *range });
	while (index < search.functions.count && add_function_sites(&search, index))
		index++;

	bool is_complete = index == search.functions.count;
	if (!is_complete && index)
		error_set("tail calls lead to %s in %s, and %s",
			  search.functions.items[index].range.name ?: "a function",
			  search.functions.items[index].binary->path, error_message());
	free(search.functions.items);
	if (search.is_recursive)
		repeat_returns(sites);
	SORT(sites->filtered, compare_sites);
	return is_complete;
}

bool probe_sites_find_returns(struct binary *binary, const struct function_match *match,
			      struct probe_sites *sites)
{
	struct code_range range;

	if (!binary_find_range(binary, match->address, &range))
		range = (struct code_range){ match->address, 0, match->symbol };
	if (range.start != match->address || !(range.size || range.name) ||
	    !binary_is_entry(binary, &range))
		return fail("it is not a function entry, so it has no return address");

	AUTO_FLOW struct function_flow flow = function_flow_analyze(binary, &range);
	if (flow.tail_calls.count && binary->is_go)
		return fail("it makes a tail call, and Go moves the stack that identifies a call");
	/* Implementations in assembly share their return instructions. They call nothing. */
	if (flow.tail_calls.count || (match->is_ifunc_implementation && !flow.has_call))
		return find_filtered_returns(binary, &range, sites);
	FOR_EACH (address, flow.returns)
		APPEND(sites->instructions, *address);
	return check_flow(&flow, &range);
}

void probe_sites_release(struct probe_sites *sites)
{
	free(sites->instructions.items);
	free(sites->filtered.items);
}
