#include "roles.h"

#include <string.h>

#include "base/text.h"

#include "maps.h"

/* The marker around a lookup that the user wrote, and that libbcc did not generate. */
#define USER_LOOKUP "hotprobe_mark_lookup"

struct prover {
	const struct unit *unit;
	bool is_array;
	ir_values operations;     /* the calls that take the map */
	ir_values entry_pointers; /* all that points into its values */
	/* Comparisons with NULL of an entry that has just been inserted. */
	ir_values insertion_checks;
	ir_values presence_checks;
	ir_values derived; /* the values that depend on its contents */
	ir_values visited; /* those of them that have been reached from the current origin */
	bool is_state, is_sum;
};

/* The blocks that run or not by the outcome of one branch. */
struct region {
	ir_values terminators;
	llvm_block *exit; /* where its paths meet; NULL if they do not */
};

static void follow_value(struct prover *prover, llvm_value *value, struct ir_address origin);

static bool is_own_operation(const struct prover *prover, llvm_value *call)
{
	return ir_values_contain(&prover->operations, call);
}

static bool is_in_region(const struct region *region, llvm_value *instruction)
{
	return region && ir_values_contain(&region->terminators,
					   LLVMGetBasicBlockTerminator(
						   LLVMGetInstructionParent(instruction)));
}

static bool is_written_by(llvm_value *instruction, llvm_value *pointer)
{
	llvm_value *size;

	if (ir_get_opcode(instruction) == OPCODE_STORE)
		return LLVMGetOperand(instruction, 0) != pointer;
	return ir_is_buffer_write(instruction, &size) && LLVMGetOperand(instruction, 0) == pointer;
}

/* Whether only the map's own operations, and the region, read the local variable. */
static bool is_private(const struct prover *prover, llvm_value *pointer,
		       const struct region *region)
{
	AUTO_FREE_ARRAY ir_values users = ir_get_users(pointer);

	FOR_EACH (user, users) {
		if (ir_is_pointer_cast(*user) || ir_get_opcode(*user) == OPCODE_GEP) {
			if (!is_private(prover, *user, region))
				return false;
		} else if (!is_written_by(*user, pointer) && !is_own_operation(prover, *user) &&
			   !is_in_region(region, *user) &&
			   !text_starts_with(ir_get_callee_name(*user), "llvm.lifetime.")) {
			return false;
		}
	}
	return true;
}

static bool is_private_variable(const struct prover *prover, llvm_value *pointer,
				const struct region *region)
{
	llvm_value *object = ir_get_object(pointer);

	return ir_get_opcode(object) == OPCODE_ALLOCA && is_private(prover, object, region);
}

static bool is_pure_call(llvm_value *call)
{
	const char *callee = ir_get_callee_name(call);

	switch (ir_get_helper(call)) {
	case BPF_FUNC_map_lookup_elem:
	case BPF_FUNC_ktime_get_ns:
	case BPF_FUNC_get_smp_processor_id:
	case BPF_FUNC_get_current_pid_tgid:
	case BPF_FUNC_get_current_uid_gid:
	case BPF_FUNC_get_current_task:
	case BPF_FUNC_get_current_cgroup_id:
		return true;
	default:
		return text_starts_with(callee, "llvm.") ||
		       text_starts_with(callee, "hotprobe_mark_") ||
		       text_starts_with(callee, "hotprobe_query_");
	}
}

static bool has_foreign_effect(const struct prover *prover, llvm_value *instruction,
			       const struct region *region)
{
	enum llvm_opcode opcode = ir_get_opcode(instruction);
	llvm_value *size;

	if (opcode == OPCODE_STORE || opcode == OPCODE_ATOMICRMW || opcode == OPCODE_CMPXCHG ||
	    ir_is_buffer_write(instruction, &size)) {
		llvm_value *target = LLVMGetOperand(instruction, opcode == OPCODE_STORE);

		return !ir_values_contain(&prover->entry_pointers, target) &&
		       !is_private_variable(prover, target, region);
	}
	return opcode == OPCODE_CALL && !is_own_operation(prover, instruction) &&
	       !is_pure_call(instruction);
}

/* An insertion fails only in a full map, whatever the earlier contents were for. */
static bool is_failure_edge(const struct prover *prover, llvm_value *terminator, unsigned index)
{
	if (ir_get_opcode(terminator) != OPCODE_BR || LLVMGetNumSuccessors(terminator) != 2)
		return false;

	llvm_value *condition = LLVMGetOperand(terminator, 0);
	return ir_values_contain(&prover->insertion_checks, condition) &&
	       (LLVMGetICmpPredicate(condition) == LLVM_INT_EQ) == (index == 0);
}

/* Collects what follows `branch` up to the region's exit. Returns false if a path avoids that. */
static bool collect_region(const struct prover *prover, llvm_value *branch, struct region *region)
{
	bool is_closed = true;

	region->terminators.count = 0;
	for (size_t i = 0; i <= region->terminators.count; i++) {
		llvm_value *terminator = i ? region->terminators.items[i - 1] : branch;

		is_closed &= ir_get_opcode(terminator) != OPCODE_RET;
		if (!is_closed && region->exit)
			break;
		for (unsigned index = 0; index < LLVMGetNumSuccessors(terminator); index++) {
			llvm_block *successor = LLVMGetSuccessor(terminator, index);

			if (successor != region->exit &&
			    !is_failure_edge(prover, terminator, index))
				ir_values_add(&region->terminators,
					      LLVMGetBasicBlockTerminator(successor));
		}
	}
	return is_closed;
}

/* Its exit is the branch's immediate post-dominator, which is the first in breadth-first order. */
static struct region find_region(const struct prover *prover, llvm_value *branch)
{
	struct region reachable = {}, region = {};

	collect_region(prover, branch, &reachable);
	FOR_EACH (candidate, reachable.terminators) {
		region.exit = LLVMGetInstructionParent(*candidate);
		if (collect_region(prover, branch, &region)) {
			free(reachable.terminators.items);
			return region;
		}
	}
	free(region.terminators.items);
	return reachable;
}

static bool is_other_member(const struct prover *prover, llvm_value *pointer,
			    struct ir_address origin)
{
	struct ir_address address = ir_split_address(prover->unit->ir, pointer);

	return origin.base && (address.base != origin.base || address.offset != origin.offset);
}

/* A new maximum may be stored with other members, but a member that decides what is counted is
 * state. */
static bool reads_other_member(const struct prover *prover, llvm_value *instruction,
			       struct ir_address origin)
{
	enum llvm_opcode opcode = ir_get_opcode(instruction);

	return (opcode == OPCODE_LOAD || opcode == OPCODE_ATOMICRMW) &&
	       ir_values_contain(&prover->entry_pointers, LLVMGetOperand(instruction, 0)) &&
	       ir_values_contain(&prover->entry_pointers, origin.base) &&
	       is_other_member(prover, LLVMGetOperand(instruction, 0), origin);
}

static bool has_insertion(const struct prover *prover, llvm_block *block)
{
	FOR_EACH_INSTRUCTION (instruction, block) {
		if (is_own_operation(prover, instruction) &&
		    maps_get_operation(instruction) != MAP_LOOKUP)
			return true;
	}
	return false;
}

/* With no `origin`, the branch tests whether a key is present. */
static void follow_branch(struct prover *prover, llvm_value *branch, struct ir_address origin)
{
	struct region region = find_region(prover, branch);
	bool inserts = region.exit && has_insertion(prover, region.exit);

	FOR_EACH (terminator, region.terminators) {
		llvm_block *block = LLVMGetInstructionParent(*terminator);

		inserts |= has_insertion(prover, block);
		FOR_EACH_INSTRUCTION (instruction, block)
			prover->is_state |= has_foreign_effect(prover, instruction, &region) ||
					    reads_other_member(prover, instruction, origin);
	}
	/* If a missing key is not inserted here, the keys select what is counted. */
	prover->is_state |= !origin.base && !inserts;
	prover->is_sum &= !origin.base;
	for (llvm_value *phi = region.exit ? LLVMGetFirstInstruction(region.exit) : nullptr;
	     phi && ir_get_opcode(phi) == OPCODE_PHI; phi = LLVMGetNextInstruction(phi)) {
		if (!ir_values_contain(&prover->entry_pointers, phi))
			follow_value(prover, phi, origin);
	}
	free(region.terminators.items);
}

static bool may_store_derived_value(const struct prover *prover, llvm_value *pointer,
				    struct ir_address origin)
{
	if (!ir_values_contain(&prover->entry_pointers, pointer))
		return is_private_variable(prover, pointer, nullptr);
	return !is_other_member(prover, pointer, origin);
}

/* `value` was computed from what was loaded from `origin`. */
static void follow_value(struct prover *prover, llvm_value *value, struct ir_address origin)
{
	if (prover->is_state || !ir_values_add(&prover->visited, value))
		return;
	ir_values_add(&prover->derived, value);

	AUTO_FREE_ARRAY ir_values users = ir_get_users(value);
	FOR_EACH (user, users) {
		switch (ir_get_opcode(*user)) {
		case OPCODE_BR:
		case OPCODE_SWITCH:
			follow_branch(prover, *user, origin);
			break;
		case OPCODE_STORE:
			prover->is_state |=
				LLVMGetOperand(*user, 0) != value ||
				!may_store_derived_value(prover, LLVMGetOperand(*user, 1), origin);
			break;
		case OPCODE_RET:
			/* What an attached function returns is ignored. */
			prover->is_state |=
				LLVMGetLinkage(ir_get_function(*user)) != LLVM_EXTERNAL_LINKAGE;
			break;
		case OPCODE_ATOMICRMW:
		case OPCODE_CMPXCHG:
			prover->is_state = true;
			break;
		case OPCODE_CALL:
			prover->is_state |= !text_starts_with(ir_get_callee_name(*user), "llvm.") ||
					    text_starts_with(ir_get_callee_name(*user), "llvm.mem");
			[[fallthrough]];
		default:
			/* `*entry = now - *entry` turns a start time into a result. */
			prover->is_state |= ir_get_opcode(*user) == OPCODE_SUB &&
					    LLVMGetOperand(*user, 1) == value;
			prover->is_sum &= ir_get_opcode(*user) == OPCODE_ADD || !origin.base;
			follow_value(prover, *user, origin);
		}
	}
}

static void follow_origin(struct prover *prover, llvm_value *value, struct ir_address origin)
{
	prover->visited.count = 0;
	follow_value(prover, value, origin);
}

/* Whether every path to the lookup updates the same key, and then leaves the key unchanged. */
static bool follows_insertion(const struct prover *prover, llvm_value *lookup)
{
	llvm_value *key = ir_get_object(LLVMGetOperand(lookup, 1));
	AUTO_FREE_ARRAY ir_values visited = {};

	APPEND(visited, lookup);
	for (size_t i = 0; i < visited.count; i++) {
		AUTO_FREE_ARRAY ir_values predecessors = ir_get_predecessors(visited.items[i]);

		if (!predecessors.count)
			return false;
		FOR_EACH (previous, predecessors) {
			if (ir_get_opcode(*previous) == OPCODE_STORE &&
			    ir_get_object(LLVMGetOperand(*previous, 1)) == key)
				return false;
			if (!is_own_operation(prover, *previous) ||
			    maps_get_operation(*previous) != MAP_UPDATE ||
			    ir_get_object(LLVMGetOperand(*previous, 1)) != key)
				ir_values_add(&visited, *previous);
		}
	}
	return true;
}

static void classify_null_check(struct prover *prover, llvm_value *comparison)
{
	AUTO_FREE_ARRAY ir_values origins = ir_get_origins(LLVMGetOperand(comparison, 0));
	bool tests_presence = false;

	FOR_EACH (origin, origins) {
		tests_presence |= !prover->is_array &&
				  strcmp(ir_get_callee_name(*origin), USER_LOOKUP) == 0 &&
				  !follows_insertion(prover, LLVMGetOperand(*origin, 0));
	}
	ir_values_add(tests_presence ? &prover->presence_checks : &prover->insertion_checks,
		      comparison);
}

static bool is_pointer_copy(llvm_value *user)
{
	enum llvm_opcode opcode = ir_get_opcode(user);

	return ir_is_pointer_cast(user) || opcode == OPCODE_GEP || opcode == OPCODE_PHI ||
	       opcode == OPCODE_SELECT || strcmp(ir_get_callee_name(user), USER_LOOKUP) == 0;
}

static void collect_entry_pointers(struct prover *prover)
{
	for (size_t i = 0; i < prover->entry_pointers.count; i++) {
		AUTO_FREE_ARRAY ir_values users = ir_get_users(prover->entry_pointers.items[i]);

		FOR_EACH (user, users) {
			if (is_pointer_copy(*user))
				ir_values_add(&prover->entry_pointers, *user);
			else if (ir_get_opcode(*user) == OPCODE_ICMP)
				classify_null_check(prover, *user);
		}
	}
}

static void follow_reads(struct prover *prover, llvm_value *pointer)
{
	AUTO_FREE_ARRAY ir_values users = ir_get_users(pointer);

	FOR_EACH (user, users) {
		enum llvm_opcode opcode = ir_get_opcode(*user);

		if (opcode == OPCODE_LOAD || opcode == OPCODE_ATOMICRMW)
			follow_origin(prover, *user, ir_split_address(prover->unit->ir, pointer));
		else if (opcode != OPCODE_ICMP && !is_pointer_copy(*user) &&
			 !is_written_by(*user, pointer) && !is_own_operation(prover, *user))
			prover->is_state = true;
	}
}

static bool is_assigned(const struct prover *prover, llvm_value *pointer)
{
	AUTO_FREE_ARRAY ir_values users = ir_get_users(pointer);

	FOR_EACH (user, users) {
		if (ir_get_opcode(*user) == OPCODE_STORE &&
		    !ir_values_contain(&prover->derived, LLVMGetOperand(*user, 0)))
			return true;
	}
	return false;
}

/* The result of an update tells whether the key was present, unless its flags are BPF_ANY. */
static void follow_update(struct prover *prover, llvm_value *update)
{
	bool overwrites = LLVMIsNull(LLVMGetOperand(update, 3));

	prover->is_sum &= !overwrites;
	if (!overwrites)
		follow_origin(prover, update, (struct ir_address){ update });
}

enum map_role roles_prove(const struct unit *unit, size_t map_index)
{
	struct prover prover = { unit, map_is_array(&unit->image.maps.items[map_index]),
				 maps_get_users(unit, map_index), .is_sum = true };

	FOR_EACH (call, prover.operations) {
		enum map_operation operation = maps_get_operation(*call);

		if (operation == MAP_LOOKUP || operation == MAP_FIND_COUNTER)
			APPEND(prover.entry_pointers, *call);
		else if (operation != MAP_UPDATE)
			prover.is_state |=
				!text_starts_with(ir_get_callee_name(*call), "hotprobe_query_");
	}
	collect_entry_pointers(&prover);
	FOR_EACH (pointer, prover.entry_pointers)
		follow_reads(&prover, *pointer);
	FOR_EACH (check, prover.presence_checks)
		follow_origin(&prover, *check, (struct ir_address){});
	FOR_EACH (call, prover.operations) {
		if (maps_get_operation(*call) == MAP_UPDATE)
			follow_update(&prover, *call);
	}
	FOR_EACH (pointer, prover.entry_pointers)
		prover.is_sum &= !is_assigned(&prover, *pointer);
	prover.is_sum &= prover.entry_pointers.count > 0;

	free(prover.operations.items);
	free(prover.entry_pointers.items);
	free(prover.insertion_checks.items);
	free(prover.presence_checks.items);
	free(prover.derived.items);
	free(prover.visited.items);
	return prover.is_state ? MAP_ROLE_STATE : prover.is_sum ? MAP_ROLE_SUM : MAP_ROLE_OUTPUT;
}
