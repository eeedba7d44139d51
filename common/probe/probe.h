/* An image in the kernel: its maps, its loaded functions and what they are attached to. */
#pragma once

#include "compile/compile.h"

struct probe;

/* Takes the image over and copies the parameters. Nothing reaches the kernel until it is used. */
struct probe *probe_new(struct image *image, const struct parameters *parameters);
/* The same, of what the request compiles to. */
[[nodiscard]] struct probe *probe_compile(const struct compile_request *request, bool *cached);
/* Everything is owned by a descriptor, so a process that is killed leaves nothing either. */
void probe_free(struct probe *probe);

const struct image *probe_image(const struct probe *probe);
int64_t probe_parameter(const struct probe *probe, const char *name);
/* For the functions that are loaded from now on. It cannot change one that was compiled in. */
void probe_set_parameter(struct probe *probe, const char *name, int64_t value);
bool probe_reads_parameter(const struct probe *probe, const char *function, const char *name);

/* What a command expects of a map, which an edit of the text may have changed. */
struct map_shape {
	const char *name;
	enum bpf_map_type type;
	size_t key_size, value_size;
	/* 0 keeps what the text says. Otherwise ask before loading a function that uses the map. */
	uint32_t max_entries;
	uint32_t extra_flags;
	/* NULL, or a map of this shape that is already being made. */
	struct early_map *early;
};

/* These return descriptors that the probe owns. */
[[nodiscard]] int probe_map(struct probe *probe, const struct map_shape *shape);
[[nodiscard]] int probe_map_at(struct probe *probe, size_t index);
/* Pins each map that has been created because nothing was at its `pin_path`. Pins outlast the
 * probe. */
[[nodiscard]] bool probe_pin_maps(struct probe *probe);

struct program_kind {
	enum bpf_prog_type type;
	/* For fentry and fexit programs alone. */
	enum bpf_attach_type attach_type;
	uint32_t attach_btf_id;
	uint32_t attach_btf_descriptor; /* of a module's BTF, or 0 */
	/* A function is loaded once for each kind. Another variant is a separate load. */
	uint32_t variant;
};

typedef ARRAY_OF(struct bpf_insn) instructions;

/* The start of the first subprogram after `index`, or the count if there is none. */
size_t instructions_find_subprogram(const instructions *code, size_t index);

/* Gets each function's finished code, with descriptors for maps, just before it is loaded. */
typedef void probe_rewriter(size_t function_index, enum bpf_prog_type type, instructions *code,
			    void *context);
void probe_set_rewriter(struct probe *probe, probe_rewriter *rewrite, void *context);

[[nodiscard]] int probe_load(struct probe *probe, const char *name, struct program_kind kind);
/* Loads raw tracepoint functions on two CPUs at once. NULL ends the names. */
[[nodiscard]] bool probe_load_together(struct probe *probe, const char *const *names);
bool probe_is_loaded(const struct probe *probe, const char *function);

/* Takes over the descriptor of an attachment. A negative one is a failure, passed on. */
[[nodiscard]] bool probe_keep_attachment(struct probe *probe, int descriptor);
void probe_detach(struct probe *probe);

/* Runs a function that is attached to nothing, as the calling thread. */
[[nodiscard]] bool probe_run(struct probe *probe, const char *function, uint64_t argument);
/* Runs it on each online CPU in turn, as the task that it interrupts. Later arguments are 0. */
[[nodiscard]] bool probe_run_on_each_cpu(struct probe *probe, const char *function,
					 uint64_t argument);
