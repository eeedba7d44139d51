#include "binary/function_flow.h"

#include "base/search.h"

constexpr uint64_t FUNCTION_ALIGNMENT = 64;

struct analysis {
	struct binary *binary;
	ARRAY_OF(struct code_range) ranges;
	machine_code code;
	bool has_jump_in_frame;
	struct function_flow flow;
};

static void add_tail_call(struct analysis *analysis, const struct machine_instruction *jump)
{
	bool is_direct = jump->flow == FLOW_JUMP;
	struct tail_call call = { *jump, is_direct ? jump->target : 0 };
	uint64_t pointer =
		is_direct ? binary_find_plt_pointer(analysis->binary, jump->target) : jump->target;
	const struct relocation *relocation =
		pointer ? binary_find_relocation(analysis->binary, pointer) : nullptr;

	/* The program can overwrite any pointer outside the GOT. */
	if (relocation && relocation->is_in_got) {
		call.target = relocation->value;
		call.relocation = relocation;
	} else if (pointer) {
		call.target = 0;
	}
	APPEND(analysis->flow.tail_calls, call);
}

static bool is_inside(const struct analysis *analysis, uint64_t address)
{
	FOR_EACH (range, analysis->ranges) {
		if (address - range->start < range->size)
			return true;
	}
	return false;
}

static void follow_jump(struct analysis *analysis, const struct machine_instruction *jump)
{
	struct binary *binary = analysis->binary;
	struct code_range range;

	if (!is_inside(analysis, jump->target)) {
		/* A stripped fragment can look like an entry, but no tail call leaves a frame. */
		if (!binary_find_range(binary, jump->target, &range) ||
		    binary_find_plt_pointer(binary, jump->target) ||
		    (binary_is_entry(binary, &range) &&
		     (range.name ||
		      binary_get_frame_state(binary, jump->address) != FRAME_OCCUPIED))) {
			add_tail_call(analysis, jump);
			return;
		}
		APPEND(analysis->ranges, range);
	}
	APPEND(analysis->flow.local_jumps, *jump);
}

static void add_instruction(struct analysis *analysis,
			    const struct machine_instruction *instruction)
{
	struct binary *binary = analysis->binary;

	switch (instruction->flow) {
	case FLOW_RETURN:
		APPEND(analysis->flow.returns, instruction->address);
		analysis->flow.is_complete &= instruction->probe_support == PROBE_SUPPORTED;
		break;
	case FLOW_CALL:
	case FLOW_INDIRECT_CALL:
		analysis->flow.has_call = true;
		break;
	case FLOW_JUMP:
		follow_jump(analysis, instruction);
		break;
	case FLOW_INDIRECT_JUMP:
		/* Go has no indirect tail calls. Inside a frame, it is a switch or a computed goto.
		 */
		if (binary->is_go)
			break;
		if (binary_get_frame_state(binary, instruction->address) == FRAME_OCCUPIED &&
		    !instruction->target)
			analysis->has_jump_in_frame = true;
		else
			add_tail_call(analysis, instruction);
		break;
	default:
		break;
	}
}

static int compare_instructions(const void *left, const void *right)
{
	const struct machine_instruction *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

/* Data among the code would make the decoder lose the instruction boundaries. */
static bool are_jump_targets_instructions(struct analysis *analysis)
{
	SORT(analysis->code, compare_instructions);
	FOR_EACH (jump, analysis->flow.local_jumps) {
		size_t index = PARTITION_POINT(analysis->code, item, item->address <= jump->target);
		const struct machine_instruction *instruction =
			index ? &analysis->code.items[index - 1] : nullptr;

		/* glibc jumps over a LOCK prefix in single-threaded programs. */
		if (!instruction || jump->target - instruction->address >
					    (instruction->probe_support == PROBE_UNSUPPORTED))
			return false;
	}
	return true;
}

/* Some compilers leave epilogues out of the call frame information, which hides tail calls. */
static bool are_epilogues_described(const struct analysis *analysis)
{
	FOR_EACH (address, analysis->flow.returns) {
		if (binary_get_frame_state(analysis->binary, *address) != FRAME_EMPTY)
			return false;
	}
	return analysis->flow.returns.count;
}

/* A function in assembly can run on into the next, as glibc's strcasecmp and _chk variants do. */
static void add_fall_through(struct analysis *analysis, const struct code_range *range)
{
	struct machine_instruction last = analysis->code.items[analysis->code.count - 1];
	struct code_range next;
	const struct function_flow *flow = &analysis->flow;
	bool has_exit = flow->returns.count || flow->tail_calls.count || flow->has_call;

	if (!last.is_conditional && (last.flow != FLOW_NEXT || has_exit))
		return;
	for (last.target = range->start + range->size;
	     last.target % FUNCTION_ALIGNMENT &&
	     !binary_find_range(analysis->binary, last.target, &next);)
		last.target++;
	last.flow = FLOW_JUMP;
	add_tail_call(analysis, &last);
}

struct function_flow function_flow_analyze(struct binary *binary, const struct code_range *range)
{
	struct analysis analysis = { binary, .flow.is_complete = true };

	APPEND(analysis.ranges, *range);
	for (size_t i = 0; i < analysis.ranges.count; i++) {
		size_t index = analysis.code.count;

		analysis.flow.is_complete &=
			binary_decode(binary, &analysis.ranges.items[i], &analysis.code);
		for (; index < analysis.code.count; index++)
			add_instruction(&analysis, &analysis.code.items[index]);
		if (i == 0 && analysis.code.count)
			add_fall_through(&analysis, range);
	}
	analysis.flow.has_valid_boundaries = are_jump_targets_instructions(&analysis);
	analysis.flow.is_complete &=
		analysis.flow.has_valid_boundaries &&
		(!analysis.has_jump_in_frame || are_epilogues_described(&analysis));
	free(analysis.ranges.items);
	free(analysis.code.items);
	return analysis.flow;
}

void function_flow_release(struct function_flow *flow)
{
	free(flow->returns.items);
	free(flow->tail_calls.items);
	free(flow->local_jumps.items);
}
