#include "wrapper.h"

#include <string.h>

#include <bpf/bpf.h>

#include "base/strings.h"
#include "probe/map.h"

/* With STATUS_STOPPED added, a function returns at once. */
enum {
	STATUS_SILENT,
	STATUS_FIRED,
	STATUS_STOPPED
};

struct twins {
	size_t map_index;
	int descriptors[2];
};

struct wrapper {
	struct probe *probe;
	/* Arrays of one value: a status for each function, and `side`. */
	int statuses, side_switch;
	/* Writing to a map of maps makes the kernel wait for every program that is running. */
	int barrier;
	uint32_t side;
	ARRAY_OF(struct twins) twins;
	strings counting_down;
	int countdown;
	int sample_count; /* an array of one number */
	const struct handoff *handoff;
};

#define EMIT(code, ...) APPEND(*(code), (struct bpf_insn){ __VA_ARGS__ })

static void emit_return(instructions *code, enum bpf_prog_type type)
{
	EMIT(code, .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0,
	     .imm = type == BPF_PROG_TYPE_TRACEPOINT);
	EMIT(code, .code = BPF_JMP | BPF_EXIT);
}

/* R0 gets a byte of the map's one value, and R2 that value's address. */
static void emit_read(instructions *code, int map, size_t offset)
{
	EMIT(code, .code = WIDE_LOAD, .dst_reg = BPF_REG_2, .src_reg = BPF_PSEUDO_MAP_VALUE,
	     .imm = map);
	EMIT(code, .imm = (int32_t)offset);
	EMIT(code, .code = BPF_LDX | BPF_B | BPF_MEM, .dst_reg = BPF_REG_0, .src_reg = BPF_REG_2);
}

static void emit_add(instructions *code, int map, int32_t addend)
{
	emit_read(code, map, 0);
	EMIT(code, .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = addend);
	EMIT(code, .code = BPF_STX | BPF_DW | BPF_XADD, .dst_reg = BPF_REG_2, .src_reg = BPF_REG_0);
}

/* Appends the instructions from `start` up to `end`, with the maps of one side. */
static void emit_copy(instructions *code, const instructions *body, size_t start, size_t end,
		      const struct wrapper *wrapper, int side)
{
	for (size_t i = start; i < end; i++) {
		struct bpf_insn *copy = APPEND(*code, body->items[i]);

		if (!instruction_refers_to_map(copy))
			continue;
		FOR_EACH (twins, wrapper->twins) {
			if (body->items[i].imm == twins->descriptors[0])
				copy->imm = twins->descriptors[side];
		}
	}
}

/* Appends the function without its subprograms, and returns the index of its start. */
static size_t emit_main(instructions *code, const instructions *body, const struct wrapper *wrapper,
			int side, enum bpf_prog_type type)
{
	size_t start = code->count, count = instructions_find_subprogram(body, 0);

	emit_copy(code, body, 0, count, wrapper, side);
	/*
	 * A classic tracepoint's program that returns 0 hides the event from every other user of
	 * perf. A sampling event's program that does not return 0 makes the kernel write a record.
	 */
	if ((type != BPF_PROG_TYPE_TRACEPOINT && type != BPF_PROG_TYPE_PERF_EVENT) ||
	    count >= INT16_MAX)
		return start;
	for (size_t i = start; i < code->count; i++) {
		if (code->items[i].code == (BPF_JMP | BPF_EXIT))
			code->items[i] = (struct bpf_insn){ BPF_JMP | BPF_JA,
							    .off = (int16_t)(code->count - i - 1) };
	}
	emit_return(code, type);
	return start;
}

/* Appends the subprograms for the copy of the function at `main_start`, and links it to them. */
static void emit_subprograms(instructions *code, const instructions *body,
			     const struct wrapper *wrapper, int side, size_t main_start)
{
	size_t main_end = main_start + instructions_find_subprogram(body, 0);

	for (size_t i = main_start; i < main_end; i++) {
		if (instruction_refers_to_subprogram(&code->items[i]))
			code->items[i].imm += (int32_t)(code->count - main_end);
	}
	emit_copy(code, body, main_end - main_start, body->count, wrapper, side);
}

static bool is_tail_called(const struct image *image, const char *function)
{
	FOR_EACH (entry, image->entries) {
		if (strcmp(entry->target, function) == 0)
			return true;
	}
	return false;
}

static void rewrite(size_t function_index, enum bpf_prog_type type, instructions *code,
		    void *context)
{
	const struct wrapper *wrapper = context;
	const struct image *image = probe_image(wrapper->probe);
	const char *name = image->functions.items[function_index].name;
	AUTO_FREE_ARRAY instructions body = *code;
	size_t twin_start = 0;

	*code = (instructions){};
	/* Writing each time would bounce the cache line between CPUs. */
	emit_read(code, wrapper->statuses, function_index);
	EMIT(code, .code = BPF_JMP | BPF_JEQ | BPF_K, .dst_reg = BPF_REG_0, .imm = STATUS_FIRED,
	     .off = 4);
	EMIT(code, .code = BPF_JMP | BPF_JEQ | BPF_K, .dst_reg = BPF_REG_0, .imm = STATUS_SILENT,
	     .off = 2);
	emit_return(code, type);
	EMIT(code, .code = BPF_ST | BPF_B | BPF_MEM, .dst_reg = BPF_REG_2, .imm = STATUS_FIRED);
	if (strings_contain(&wrapper->counting_down, name))
		emit_add(code, wrapper->countdown, -1);
	if (type == BPF_PROG_TYPE_PERF_EVENT && !is_tail_called(image, name))
		emit_add(code, wrapper->sample_count, 1);
	if (wrapper->handoff)
		handoff_emit_check(wrapper->handoff, type == BPF_PROG_TYPE_TRACEPOINT, code);
	if (wrapper->twins.count) {
		emit_read(code, wrapper->side_switch, 0);

		size_t jump = code->count;
		EMIT(code, .code = BPF_JMP | BPF_JEQ | BPF_K, .dst_reg = BPF_REG_0);
		twin_start = emit_main(code, &body, wrapper, 1, type);
		/* A function too long for the jump gets one that the verifier refuses. */
		code->items[jump].off = code->count - jump <= INT16_MAX
						? (int16_t)(code->count - jump - 1)
						: INT16_MIN;
	}
	emit_subprograms(code, &body, wrapper, 0, emit_main(code, &body, wrapper, 0, type));
	if (wrapper->twins.count)
		emit_subprograms(code, &body, wrapper, 1, twin_start);
}

[[nodiscard]] static int create_array(const char *name, size_t size)
{
	return bpf_map_create(BPF_MAP_TYPE_ARRAY, name, sizeof(int), (uint32_t)MAX(size, 1), 1,
			      nullptr);
}

struct wrapper *wrapper_new(struct probe *probe)
{
	struct wrapper *wrapper = NEW(struct wrapper);

	wrapper->probe = probe;
	wrapper->statuses = create_array("statuses", probe_image(probe)->functions.count);
	wrapper->side_switch = create_array("side", sizeof(wrapper->side));
	wrapper->sample_count = create_array("sample_count", sizeof(uint64_t));

	LIBBPF_OPTS(bpf_map_create_opts, options, .inner_map_fd = (uint32_t)wrapper->side_switch);
	wrapper->barrier = bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, "barrier", sizeof(int),
					  sizeof(int), 1, &options);
	if (wrapper->statuses < 0 || wrapper->sample_count < 0 || wrapper->barrier < 0) {
		error_set_errno("cannot create a map");
		wrapper_free(wrapper);
		return nullptr;
	}
	probe_set_rewriter(probe, rewrite, wrapper);
	return wrapper;
}

void wrapper_free(struct wrapper *wrapper)
{
	if (!wrapper)
		return;
	close_indirect(&wrapper->statuses);
	close_indirect(&wrapper->side_switch);
	close_indirect(&wrapper->barrier);
	close_indirect(&wrapper->sample_count);
	FOR_EACH (twins, wrapper->twins)
		close_indirect(&twins->descriptors[1]);
	free(wrapper->twins.items);
	strings_free(&wrapper->counting_down);
	free(wrapper);
}

bool wrapper_add_twin(struct wrapper *wrapper, size_t map_index)
{
	int original = probe_map_at(wrapper->probe, map_index);
	int twin =
		original < 0 ? -1 : map_create(&probe_image(wrapper->probe)->maps.items[map_index]);

	if (twin >= 0)
		APPEND(wrapper->twins, (struct twins){ map_index, { original, twin } });
	return twin >= 0;
}

void wrapper_set_handoff(struct wrapper *wrapper, const struct handoff *handoff)
{
	wrapper->handoff = handoff;
}

void wrapper_count_down(struct wrapper *wrapper, const char *function, int map)
{
	strings_add(&wrapper->counting_down, "%s", function);
	wrapper->countdown = map;
}

bool wrapper_read_sample_count(const struct wrapper *wrapper, uint64_t *count)
{
	return map_read(wrapper->sample_count, &(int){ 0 }, count);
}

[[nodiscard]] static unsigned char *read_statuses(const struct wrapper *wrapper)
{
	unsigned char *statuses = allocate_zeroed(probe_image(wrapper->probe)->functions.count, 1);

	if (map_read(wrapper->statuses, &(int){ 0 }, statuses))
		return statuses;
	free(statuses);
	return nullptr;
}

bool wrapper_read_fired(const struct wrapper *wrapper, const char *function, bool *has_fired)
{
	const struct image *image = probe_image(wrapper->probe);
	AUTO_FREE unsigned char *statuses = read_statuses(wrapper);

	if (!statuses)
		return false;
	*has_fired = false;
	for (size_t i = 0; i < image->functions.count; i++) {
		if (strcmp(image->functions.items[i].name, function) == 0)
			*has_fired = statuses[i] & STATUS_FIRED;
	}
	return true;
}

bool wrapper_stop(struct wrapper *wrapper)
{
	AUTO_FREE unsigned char *statuses = read_statuses(wrapper);

	if (!statuses)
		return false;
	for (size_t i = 0; i < probe_image(wrapper->probe)->functions.count; i++)
		statuses[i] |= STATUS_STOPPED;
	return map_write(wrapper->statuses, &(int){ 0 }, statuses);
}

bool wrapper_switch(struct wrapper *wrapper)
{
	wrapper->side = !wrapper->side;
	return !wrapper->twins.count ||
	       (map_write(wrapper->side_switch, &(int){ 0 }, &wrapper->side) &&
		map_write(wrapper->barrier, &(int){ 0 }, &wrapper->side_switch));
}

int wrapper_idle_twin(const struct wrapper *wrapper, size_t map_index)
{
	FOR_EACH (twins, wrapper->twins) {
		if (twins->map_index == map_index)
			return twins->descriptors[!wrapper->side];
	}
	return -1;
}
