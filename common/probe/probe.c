#include "probe/probe.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/clock.h"
#include "base/log.h"
#include "probe/map.h"
#include "probe/minimal_btf.h"
#include "probe/prune.h"
#include "probe/refusal.h"
#include "system/cpus.h"
#include "system/threads.h"

constexpr size_t VERIFIER_LOG_SIZE = 16 << 20;
constexpr int RAW_TRACEPOINT_ARGUMENT_LIMIT = 12;
/* So many kprobes take the kernel a second to remove. */
constexpr int MANY_ATTACHMENTS = 20;

struct program {
	const struct image_function *function;
	struct program_kind kind;
	int descriptor;
};

struct probe {
	struct image *image;
	struct parameters parameters;
	int *maps;                 /* -1 until created */
	ARRAY_OF(size_t) unpinned; /* the indexes of the maps that were not at their pin_path */
	ARRAY_OF(struct program) programs;
	ARRAY_OF(int) attachments;
	probe_rewriter *rewrite;
	void *rewriter_context;
};

struct probe *probe_new(struct image *image, const struct parameters *parameters)
{
	struct probe *probe = NEW(struct probe);

	probe->image = image;
	probe->parameters = *parameters;
	probe->maps = allocate_zeroed(image->maps.count, sizeof(*probe->maps));
	memset(probe->maps, -1, image->maps.count * sizeof(*probe->maps));
	return probe;
}

struct probe *probe_compile(const struct compile_request *request, bool *cached)
{
	struct image *image = compile(request, cached);

	return image ? probe_new(image, request->parameters) : nullptr;
}

void probe_detach(struct probe *probe)
{
	if (probe->attachments.count > MANY_ATTACHMENTS)
		log_progress("detaching");
	close_together(probe->attachments.items, probe->attachments.count);
	if (probe->attachments.count > MANY_ATTACHMENTS)
		log_progress(nullptr);
	probe->attachments.count = 0;
}

void probe_free(struct probe *probe)
{
	if (!probe)
		return;
	probe_detach(probe);
	FOR_EACH (program, probe->programs)
		close(program->descriptor);
	for (size_t i = 0; i < probe->image->maps.count; i++)
		close_indirect(&probe->maps[i]);
	free(probe->attachments.items);
	free(probe->programs.items);
	free(probe->unpinned.items);
	free(probe->maps);
	image_free(probe->image);
	free(probe);
}

const struct image *probe_image(const struct probe *probe)
{
	return probe->image;
}

int64_t probe_parameter(const struct probe *probe, const char *name)
{
	return parameters_get(&probe->parameters, name);
}

void probe_set_parameter(struct probe *probe, const char *name, int64_t value)
{
	parameters_set(&probe->parameters, name, value);
}

bool probe_reads_parameter(const struct probe *probe, const char *function, const char *name)
{
	const struct image_function *found = image_find_function(probe->image, function);

	for (size_t i = 0; found && i < found->instruction_count; i++) {
		const struct bpf_insn *load = &found->instructions[i];

		if (instruction_is_wide_load(load) && load->src_reg == PARAMETER_SOURCE_REGISTER &&
		    strcmp(probe->parameters.items[load->imm].name ?: "", name) == 0)
			return true;
	}
	return false;
}

[[nodiscard]] static int get_map_by_name(struct probe *probe, const char *name)
{
	const struct image_map *map = image_find_map(probe->image, name);

	if (map)
		return probe_map_at(probe, (size_t)(map - probe->image->maps.items));
	error_set("the program has no map '%s'", name);
	return -1;
}

/* `descriptor` is of the entry's target. A negative one is a failure, passed on. */
[[nodiscard]] static bool store_entry(const struct probe *probe, const struct image_entry *entry,
				      int descriptor)
{
	const struct image_map *map = &probe->image->maps.items[entry->map_index];

	return descriptor >= 0 &&
	       (bpf_map_update_elem(probe->maps[entry->map_index], &entry->key, &descriptor,
				    BPF_ANY) == 0 ||
		fail_errno("cannot store %s in the map '%s', whose entries must all be of one type",
			   entry->target, map->name));
}

[[nodiscard]] static bool open_map(struct probe *probe, size_t index)
{
	const struct image_map *map = &probe->image->maps.items[index];
	int inner_map = map->inner_name ? get_map_by_name(probe, map->inner_name) : -1;

	if ((map->inner_name && inner_map < 0) ||
	    (map->pin_path && !map_open_pinned(map, &probe->maps[index])))
		return false;
	if (probe->maps[index] < 0) {
		if ((probe->maps[index] = map_create_outer(map, inner_map)) < 0)
			return false;
		if (map->pin_path)
			APPEND(probe->unpinned, index);
	}
	FOR_EACH (entry, probe->image->entries) {
		if (map->inner_name && entry->map_index == index &&
		    !store_entry(probe, entry, get_map_by_name(probe, entry->target)))
			return false;
	}
	return true;
}

int probe_map_at(struct probe *probe, size_t index)
{
	return probe->maps[index] >= 0 || open_map(probe, index) ? probe->maps[index] : -1;
}

bool probe_pin_maps(struct probe *probe)
{
	for (; probe->unpinned.count; probe->unpinned.count--) {
		size_t index = probe->unpinned.items[probe->unpinned.count - 1];
		const struct image_map *map = &probe->image->maps.items[index];

		if (bpf_obj_pin(probe->maps[index], map->pin_path) != 0)
			return fail_errno("cannot pin the map '%s' at %s, which must be in an "
					  "existing directory of a BPF file system",
					  map->name, map->pin_path);
	}
	return true;
}

[[nodiscard]] static bool check_fits(const struct image_map *map, const struct map_shape *shape)
{
	if (map->type != shape->type)
		return fail("the map '%s' is of type %s, but the command needs %s", map->name,
			    libbpf_bpf_map_type_str(map->type),
			    libbpf_bpf_map_type_str(shape->type));
	if (map->key_size != shape->key_size || map->value_size != shape->value_size)
		return fail(
			"the map '%s' has %u-byte keys and %u-byte values, but the command needs "
			"%zu and %zu",
			map->name, map->key_size, map->value_size, shape->key_size,
			shape->value_size);
	return true;
}

int probe_map(struct probe *probe, const struct map_shape *shape)
{
	FOR_EACH (map, probe->image->maps) {
		if (strcmp(map->name, shape->name) != 0)
			continue;
		if (!check_fits(map, shape))
			return -1;
		if (shape->max_entries)
			map->max_entries = shape->max_entries;
		map->flags |= shape->extra_flags;

		size_t index = (size_t)(map - probe->image->maps.items);
		if (shape->early)
			probe->maps[index] = map_take_early(shape->early);
		return probe_map_at(probe, index);
	}
	error_set("the program has no map '%s', which the command needs", shape->name);
	return -1;
}

static void bind_parameters(const struct probe *probe, struct bpf_insn *code, size_t count)
{
	for (struct bpf_insn *load = code; load < code + count; load += instruction_length(load)) {
		if (instruction_is_wide_load(load) && load->src_reg == PARAMETER_SOURCE_REGISTER) {
			uint64_t value = (uint64_t)probe->parameters.items[load->imm].value;

			load[0].src_reg = 0;
			load[0].imm = (int32_t)value;
			load[1].imm = (int32_t)(value >> 32);
		}
	}
}

[[nodiscard]] static bool bind_maps(struct probe *probe, struct bpf_insn *code, size_t count)
{
	for (struct bpf_insn *load = code; load < code + count; load += instruction_length(load)) {
		if (instruction_refers_to_map(load) &&
		    (load->imm = probe_map_at(probe, (size_t)load->imm)) < 0)
			return false;
	}
	return true;
}

size_t instructions_find_subprogram(const instructions *code, size_t index)
{
	size_t first = code->count;

	for (size_t i = 0; i < code->count; i++) {
		size_t target = i + 1 + (size_t)code->items[i].imm;

		if (instruction_refers_to_subprogram(&code->items[i]) && target > index)
			first = MIN(first, target);
	}
	return first;
}

void probe_set_rewriter(struct probe *probe, probe_rewriter *rewrite, void *context)
{
	probe->rewrite = rewrite;
	probe->rewriter_context = context;
}

static instructions code_with_parameters(const struct probe *probe,
					 const struct image_function *function)
{
	size_t count = function->instruction_count;
	instructions code = { allocate_zeroed(count, sizeof(*code.items)), count, count };

	memcpy(code.items, function->instructions, count * sizeof(*code.items));
	bind_parameters(probe, code.items, count);
	return code;
}

typedef ARRAY_OF(struct bpf_func_info) function_infos;

/* The kernel wants them only for code that has a callback. */
static function_infos describe_subprograms(const instructions *code)
{
	function_infos infos = {};
	bool has_callback = false;

	FOR_EACH (load, *code)
		has_callback |= instruction_is_wide_load(load) && load->src_reg == BPF_PSEUDO_FUNC;
	for (size_t start = 0; has_callback && start < code->count;
	     start = instructions_find_subprogram(code, start))
		APPEND(infos, (struct bpf_func_info){ (uint32_t)start, MINIMAL_BTF_FUNCTION });
	return infos;
}

/* `log` may be NULL. Not through libbpf, which would first load two programs to test the kernel. */
[[nodiscard]] static int submit(const struct probe *probe, const char *name,
				struct program_kind kind, const instructions *code, void *log)
{
	AUTO_FREE_ARRAY function_infos infos = describe_subprograms(code);
	AUTO_CLOSE int btf = infos.count ? minimal_btf_load(1) : -1;
	union bpf_attr request;
	long descriptor;

	memset(&request, 0, sizeof(request));
	request.prog_type = kind.type;
	request.expected_attach_type = kind.attach_type;
	request.attach_btf_id = kind.attach_btf_id;
	request.attach_btf_obj_fd = kind.attach_btf_descriptor;
	request.insns = (uintptr_t)code->items;
	request.insn_cnt = (uint32_t)code->count;
	request.license = (uintptr_t)probe->image->license;
	request.log_level = log != nullptr;
	request.log_buf = (uintptr_t)log;
	request.log_size = log ? VERIFIER_LOG_SIZE - 1 : 0;
	if (btf >= 0) {
		request.prog_btf_fd = (uint32_t)btf;
		request.func_info = (uintptr_t)infos.items;
		request.func_info_cnt = (uint32_t)infos.count;
		request.func_info_rec_size = sizeof(*infos.items);
	}
	snprintf(request.prog_name, sizeof(request.prog_name), "%s", name);
	/* EAGAIN: a signal came. */
	do {
		descriptor = syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
	} while (descriptor < 0 && errno == EAGAIN);
	return (int)descriptor;
}

/* Only a refusal pays for a log. It is of the code as compiled, which the line numbers are for. */
static void explain_refusal(struct probe *probe, const struct image_function *function,
			    struct program_kind kind, int cause)
{
	AUTO_FREE_ARRAY instructions code = code_with_parameters(probe, function);
	AUTO_FREE char *log = allocate_zeroed(VERIFIER_LOG_SIZE, 1);

	if (!bind_maps(probe, code.items, code.count))
		return;

	AUTO_CLOSE int accepted = submit(probe, function->name, kind, &code, log);
	refusal_explain(probe->image, function, cause, accepted < 0 ? log : "");
}

/* A function on its way into the kernel. */
struct loading {
	const struct probe *probe;
	struct program program;
	instructions code;
	int cause;
	uint64_t start_ns;
};

[[nodiscard]] static bool prepare(struct probe *probe, const char *name, struct program_kind kind,
				  struct loading *loading)
{
	const struct image_function *function = image_find_function(probe->image, name);
	instructions *code = &loading->code;

	if (!function)
		return fail("the program has no function %s", name);

	*loading = (struct loading){ probe, { function, kind, -1 }, .start_ns = monotonic_ns() };
	*code = code_with_parameters(probe, function);
	code->count = prune(code->items, code->count);
	if (!bind_maps(probe, code->items, code->count)) {
		free(code->items);
		return false;
	}
	if (probe->rewrite)
		probe->rewrite((size_t)(function - probe->image->functions.items), kind.type, code,
			       probe->rewriter_context);
	return true;
}

/* It changes nothing else, so any thread can run it. */
static void verify(struct loading *loading)
{
	struct program *program = &loading->program;

	program->descriptor = submit(loading->probe, program->function->name, program->kind,
				     &loading->code, nullptr);
	loading->cause = errno;
}

static bool uses_map(const struct image_function *function, size_t map_index)
{
	for (size_t i = 0; i < function->instruction_count; i++) {
		if (instruction_refers_to_map(&function->instructions[i]) &&
		    (size_t)function->instructions[i].imm == map_index)
			return true;
	}
	return false;
}

/* A function that is tail-called must be a program of its caller's kind. */
[[nodiscard]] static bool load_tail_calls(struct probe *probe, const struct program *caller)
{
	FOR_EACH (entry, probe->image->entries) {
		if (probe->image->maps.items[entry->map_index].type == BPF_MAP_TYPE_PROG_ARRAY &&
		    uses_map(caller->function, entry->map_index) &&
		    (probe_map_at(probe, entry->map_index) < 0 ||
		     !store_entry(probe, entry, probe_load(probe, entry->target, caller->kind))))
			return false;
	}
	return true;
}

[[nodiscard]] static bool conclude(struct probe *probe, struct loading *loading)
{
	const struct program *program = &loading->program;

	free(loading->code.items);
	if (program->descriptor < 0) {
		explain_refusal(probe, program->function, program->kind, loading->cause);
		return false;
	}
	APPEND(probe->programs, *program);
	log_verbose("load: %s, %zu instructions, in %.2f ms", program->function->name,
		    loading->code.count, milliseconds_since(loading->start_ns));
	return load_tail_calls(probe, program);
}

int probe_load(struct probe *probe, const char *name, struct program_kind kind)
{
	struct loading loading;

	FOR_EACH (program, probe->programs) {
		if (strcmp(program->function->name, name) == 0 &&
		    memcmp(&program->kind, &kind, sizeof(kind)) == 0)
			return program->descriptor;
	}
	if (!prepare(probe, name, kind, &loading))
		return -1;
	verify(&loading);
	return conclude(probe, &loading) ? loading.program.descriptor : -1;
}

struct batch {
	ARRAY_OF(struct loading) loadings;
	atomic_size_t taken;
};

static void *verify_batch(void *context)
{
	struct batch *batch = context;

	for (size_t index; (index = batch->taken++) < batch->loadings.count;)
		verify(&batch->loadings.items[index]);
	return nullptr;
}

bool probe_load_together(struct probe *probe, const char *const *names)
{
	struct program_kind kind = { BPF_PROG_TYPE_RAW_TRACEPOINT };
	struct batch batch = {};
	struct errand assistant = { verify_batch, &batch };
	bool loaded = true;

	for (struct loading loading; *names && (loaded = prepare(probe, *names, kind, &loading));
	     names++)
		APPEND(batch.loadings, loading);
	errand_start(&assistant);
	verify_batch(&batch);
	errand_await(&assistant);
	FOR_EACH (loading, batch.loadings)
		loaded &= conclude(probe, loading);
	free(batch.loadings.items);
	return loaded;
}

bool probe_is_loaded(const struct probe *probe, const char *function)
{
	FOR_EACH (program, probe->programs) {
		if (strcmp(program->function->name, function) == 0)
			return true;
	}
	return false;
}

bool probe_keep_attachment(struct probe *probe, int descriptor)
{
	if (descriptor >= 0)
		APPEND(probe->attachments, descriptor);
	return descriptor >= 0;
}

/* `cpu` is -1 for the caller's own. */
[[nodiscard]] static bool run(struct probe *probe, const char *function, int cpu, uint64_t argument)
{
	int program = probe_load(probe, function,
				 (struct program_kind){ .type = BPF_PROG_TYPE_RAW_TRACEPOINT });
	uint64_t arguments[RAW_TRACEPOINT_ARGUMENT_LIMIT] = { argument };
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = arguments,
		    .ctx_size_in = sizeof(arguments), .flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU,
		    .cpu = (uint32_t)MAX(cpu, 0));

	if (program < 0)
		return false;
	/* ENXIO: the CPU has just gone offline. */
	if (bpf_prog_test_run_opts(program, &options) != 0 && errno != ENXIO)
		return fail_errno("cannot run %s (BPF_PROG_TEST_RUN for tracing needs Linux 5.10)",
				  function);
	return true;
}

bool probe_run(struct probe *probe, const char *function, uint64_t argument)
{
	return run(probe, function, -1, argument);
}

bool probe_run_on_each_cpu(struct probe *probe, const char *function, uint64_t argument)
{
	struct cpus online;

	if (!cpus_online(&online))
		return false;
	FOR_EACH_CPU (cpu, &online) {
		if (!run(probe, function, cpu, argument))
			return false;
	}
	return true;
}
