#include "session.h"

#include <errno.h>
#include <inttypes.h>

#include "attach/misses.h"
#include "attach/usdt.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/suggest.h"
#include "command/sampler.h"
#include "system/user_symbols.h"

#include "print_record.h"
#include "returns.h"
#include "streams.h"
#include "syscall_arguments.h"
#include "tables.h"

constexpr uint64_t REMEMBER_PERIOD_NS = 50 * MILLISECOND;

extern const char run_prologue[], usdt_prologue[];

struct session {
	struct run *run;
	const struct session_plan *plan;
	struct script script;
	struct probe *probe;
	struct btf *btf;
	struct attach_context context;
	attachments named;
	ARRAY_OF(const struct attachment *) attached;
	ARRAY_OF(struct sampler *) samplers;
	struct value_printer printer;
	struct wrapper *wrapper;
	struct tables *tables;
	struct streams *streams;
	struct returns returns;
	uint64_t throttled_count, skipped_count, remembered_ns;
	struct misses misses;
};

static bool has_function(const attachments *list, const char *function)
{
	FOR_EACH (attachment, *list) {
		if (strcmp(attachment->function, function) == 0)
			return true;
	}
	return false;
}

/* Appends the function to `functions` if it is attached to the entry of a system call. */
[[nodiscard]] static bool add_if_syscall(const struct session *session, const char *function,
					 strings *functions)
{
	[[gnu::cleanup(attachments_release)]] attachments named = {};
	const attachments *list = session->plan->attachments;
	const struct attachment *syscall = nullptr, *other = nullptr;
	struct attachment from_name;

	if (attachment_from_name(function, &from_name))
		APPEND(named, from_name);
	if (!has_function(list, function))
		list = has_function(&session->script.attachments, function)
			       ? &session->script.attachments
			       : &named;
	FOR_EACH (attachment, *list) {
		if (strcmp(attachment->function, function) == 0)
			*(attachment->provider->wraps_syscall ? &syscall : &other) = attachment;
	}
	if (syscall && other)
		return fail("%s has parameters, which %s and %s pass in different ways; write a "
			    "function for each",
			    function, syscall->spec, other->spec);
	if (syscall && !syscall->on_return && !syscall_arguments_are_automatic(function))
		strings_add(functions, "%s", function);
	return true;
}

[[nodiscard]] static bool find_syscall_functions(const struct session *session, strings *functions)
{
	AUTO_STRINGS strings candidates = syscall_arguments_find_functions(session->script.text);

	FOR_EACH (function, candidates) {
		if (!add_if_syscall(session, *function, functions))
			return false;
	}
	return true;
}

[[nodiscard]] static bool compile_script(struct session *session)
{
	struct run *run = session->run;
	struct compile_request request = run->compiling;
	struct parameters parameters = run->parameters;
	AUTO_FREE char *prologue = format_string(
		"#define HOTPROBE_LOSS_CAUSES %d\n#define HOTPROBE_LOSS_TABLE_FULL %d\n"
		"#define HOTPROBE_LOSS_BUFFER_FULL %d\n#define HOTPROBE_PRINT_ARGUMENTS %d\n"
		"#define HOTPROBE_PRINT_STRING_SIZE %d\n%s",
		LOSS_CAUSES, LOSS_TABLE_FULL, LOSS_BUFFER_FULL, PRINT_ARGUMENTS, PRINT_STRING_SIZE,
		run_prologue);
	AUTO_STRINGS strings syscall_functions = {};
	bool reads_usdt = strstr(session->script.text, "bpf_usdt_readarg");

	if (!find_syscall_functions(session, &syscall_functions))
		return false;
	script_set_default_pid(&session->script, session->plan->defines, &parameters);

	AUTO_FREE char *text = syscall_arguments_rename(session->script.text, &syscall_functions);
	AUTO_FREE char *usdt_definitions = usdt_format_definitions(&parameters);
	AUTO_FREE char *prologue_with_usdt =
		reads_usdt ? format_string("%s%s%s", prologue, usdt_definitions, usdt_prologue)
			   : nullptr;
	request.name = session->script.name;
	request.text = text;
	request.prologue = prologue_with_usdt ?: prologue;
	request.defines = *session->plan->defines;
	request.warning_options = session->plan->warning_options;
	request.parameters = &parameters;

	struct image *image = compile(&request, &run->cached);
	if (!image || (reads_usdt && !usdt_add_parameters(&parameters))) {
		image_free(image);
		return false;
	}
	syscall_arguments_restore_names(image, &syscall_functions);
	session->probe = session->context.probe = probe_new(image, &parameters);
	session->btf = btf__new(image->btf, (uint32_t)image->btf_size);
	FOR_EACH (function, image->functions)
		log_verbose("code: %s, %zu instructions, hash %016" PRIx64, function->name,
			    function->instruction_count,
			    XXH3_64bits(function->instructions,
					function->instruction_count * sizeof(struct bpf_insn)));
	return image->functions.count ||
	       fail("%s has no function to attach: each is static, or there is none", request.name);
}

static bool is_attached(const struct session *session, const char *function)
{
	FOR_EACH (attachment, session->attached) {
		if (strcmp((*attachment)->function, function) == 0)
			return true;
	}
	return false;
}

[[nodiscard]] static bool add_attachments(struct session *session, const attachments *list)
{
	AUTO_STRINGS strings functions = {}, given_before = {}, added = {};

	FOR_EACH (function, probe_image(session->probe)->functions) {
		strings_add(&functions, "%s", function->name);
		if (is_attached(session, function->name))
			strings_add(&given_before, "%s", function->name);
	}
	FOR_EACH (attachment, *list) {
		if (!strings_contain(&functions, attachment->function)) {
			AUTO_FREE char *suggestion = suggest(attachment->function, &functions);

			return fail("%s has no function %s that is not static%s",
				    session->script.name, attachment->function, suggestion);
		}
		AUTO_FREE char *whole =
			format_string("%s=%s", attachment->function, attachment->spec);
		/* A header that is included twice repeats its lines. */
		if (!strings_contain(&given_before, attachment->function) &&
		    !strings_contain(&added, whole))
			APPEND(session->attached, attachment);
		strings_add(&added, "%s", whole);
	}
	return true;
}

/* For each function the command line comes first, then the text's own lines, then its name. */
[[nodiscard]] static bool plan_attachments(struct session *session)
{
	const struct image *image = probe_image(session->probe);
	struct attachment attachment;

	FOR_EACH (function, image->functions) {
		if (attachment_from_name(function->name, &attachment))
			APPEND(session->named, attachment);
	}
	if (!add_attachments(session, session->plan->attachments) ||
	    !add_attachments(session, &session->script.attachments) ||
	    !add_attachments(session, &session->named))
		return false;
	return session->attached.count || session->plan->checks_only ||
	       fail("%s has no function to attach: name one kprobe__FUNCTION, use "
		    "TRACEPOINT_PROBE, or pass "
		    "--attach %s=SPEC",
		    session->script.name, image->functions.items->name);
}

/*
 * With nothing to say what it is for, a function is taken to be what its first argument suggests.
 */
static enum bpf_prog_type guess_program_type(const struct btf *btf, const char *function)
{
	int id = btf ? btf__find_by_name_kind(btf, function, BTF_KIND_FUNC) : -1;
	const struct btf_type *type =
		id > 0 ? btf__type_by_id(btf, btf__type_by_id(btf, (uint32_t)id)->type) : nullptr;

	if (!type || btf_vlen(type) == 0)
		return BPF_PROG_TYPE_KPROBE;
	for (type = btf__type_by_id(btf, btf_params(type)->type);
	     btf_is_ptr(type) || btf_is_mod(type);)
		type = btf__type_by_id(btf, type->type);

	const char *name = btf__name_by_offset(btf, type->name_off);
	return strcmp(name, "bpf_perf_event_data") == 0       ? BPF_PROG_TYPE_PERF_EVENT
	       : strcmp(name, "bpf_raw_tracepoint_args") == 0 ? BPF_PROG_TYPE_RAW_TRACEPOINT
	       : *name && strcmp(name, "pt_regs") != 0        ? BPF_PROG_TYPE_TRACEPOINT
							      : BPF_PROG_TYPE_KPROBE;
}

[[nodiscard]] static bool verify_attachments(struct session *session)
{
	FOR_EACH (entry, session->attached) {
		const struct attachment *attachment = *entry;

		if (!attachment->provider->has_usdt_arguments &&
		    usdt_get_read_arguments(session->probe, attachment->function))
			return fail("%s reads USDT arguments, which %s does not have",
				    attachment->function, attachment->spec);
		if (!attach_verify(&session->context, attachment))
			return false;
	}
	return true;
}

[[nodiscard]] static bool verify(struct session *session)
{
	if (!verify_attachments(session))
		return false;
	FOR_EACH (function, probe_image(session->probe)->functions) {
		struct program_kind kind = { guess_program_type(session->btf, function->name) };

		if (!is_attached(session, function->name) &&
		    probe_load(session->probe, function->name, kind) < 0)
			return false;
	}
	return true;
}

[[nodiscard]] static bool start_sampler(void *owner, const struct attachment *attachment,
					const struct perf_event_attr *attributes)
{
	struct session *session = owner;
	struct sampler_plan plan = { session->probe, attachment->function, *attributes,
				     .throttled_count = &session->throttled_count };
	struct sampler *sampler = sampler_new(session->run->loop, &plan);

	if (!sampler)
		return false;
	APPEND(session->samplers, sampler);
	if (!sampler_cover(sampler, cpus_possible()))
		return perf_event_is_unsupported(errno)
			       ? fail("%s: this machine has no such counter", attachment->spec)
			       : false;
	log_verbose("attach: %s to %s", attachment->function, attachment->spec);
	return true;
}

/* Only then is each run of the function a return that was counted as a call. */
static bool only_sees_returns(const struct session *session, const char *function)
{
	FOR_EACH (attachment, session->attached) {
		if (strcmp((*attachment)->function, function) == 0 &&
		    !returns_can_be_missed(*attachment))
			return false;
	}
	return true;
}

[[nodiscard]] static bool attach_one(struct session *session, const struct attachment *attachment)
{
	struct attach_context *context = &session->context;

	return attach(context, attachment) &&
	       (!only_sees_returns(session, attachment->function) ||
		misses_are_reported(
			&context->kprobe_links.items[context->kprobe_links.count - 1]) ||
		returns_watch(&session->returns, *attachment));
}

[[nodiscard]] static bool attach_all(struct session *session)
{
	FOR_EACH (attachment, session->attached) {
		if (!only_sees_returns(session, (*attachment)->function))
			continue;
		if (!returns_prepare(&session->returns, session->run))
			return false;
		wrapper_count_down(session->wrapper, (*attachment)->function,
				   session->returns.balance);
	}
	wrapper_set_handoff(session->wrapper, session->plan->handoff);
	/* All are verified first, so that a verifier error comes before anything is live. */
	if (!verify_attachments(session))
		return false;
	/* A user function's entry can be its return, and the newest uprobe runs first. */
	for (int on_return = 1; on_return >= 0; on_return--) {
		FOR_EACH (attachment, session->attached) {
			if (((*attachment)->on_return && (*attachment)->provider->probes_binary) ==
				    on_return &&
			    !attach_one(session, *attachment))
				return false;
		}
	}
	if (!returns_reset(&session->returns))
		return false;
	if (session->plan->handoff)
		handoff_advance(session->plan->handoff);
	return true;
}

[[nodiscard]] static bool start(struct session *session)
{
	struct probe *probe;

	if (!compile_script(session))
		return false;
	if (session->run->compiling.headers->foreign)
		return true;

	probe = session->probe;
	return plan_attachments(session) && (session->wrapper = wrapper_new(probe)) &&
	       (session->tables = tables_open(probe, session->btf, &session->printer,
					      session->wrapper, &session->plan->clearing)) &&
	       (session->streams = streams_open(probe, session->btf, &session->printer)) &&
	       (session->plan->checks_only ? verify(session)
					   : probe_pin_maps(probe) && attach_all(session));
}

struct session *session_start(struct run *run, struct script *script,
			      const struct session_plan *plan)
{
	struct session *session = NEW(struct session);

	*session = (struct session){ run, plan, *script };
	*script = (struct script){};
	/* A command that is not yet started still has this process's mappings. */
	session->context = (struct attach_context){ .compiling = &run->compiling,
						    .pid = run->has_child_command ? 0 : plan->pid,
						    start_sampler,
						    session };
	session->printer =
		(struct value_printer){ run, .names.from_tracepoint = true, .kernel_stacks = -1,
					.user_stacks = -1, .pid = plan->pid };
	if (start(session))
		return session;
	session_free(session);
	return nullptr;
}

void session_free(struct session *session)
{
	if (!session)
		return;
	FOR_EACH (sampler, session->samplers)
		sampler_free(*sampler);
	streams_free(session->streams);
	tables_free(session->tables);
	wrapper_free(session->wrapper);
	returns_release(&session->returns);
	stack_names_release(&session->printer.names);
	free(session->samplers.items);
	free(session->attached.items);
	attach_context_release(&session->context);
	attachments_release(&session->named);
	btf__free(session->btf);
	probe_free(session->probe);
	script_release(&session->script);
	free(session);
}

size_t session_function_count(const struct session *session)
{
	const struct image *image = probe_image(session->probe);
	size_t count = 0;

	FOR_EACH (function, image->functions)
		count += session->plan->checks_only || is_attached(session, function->name);
	return count;
}

size_t session_get_probe_count(const struct session *session)
{
	return session->context.probe_count;
}

void session_read(struct session *session)
{
	streams_drain(session->streams, false);
	/* By the last report the process will have gone, and its mappings with it. */
	if (session->plan->pid && monotonic_ns() - session->remembered_ns > REMEMBER_PERIOD_NS &&
	    tables_have_user_addresses(session->tables)) {
		user_symbols_remember(stack_names_user(&session->printer.names),
				      session->plan->pid);
		session->remembered_ns = monotonic_ns();
	}
}

[[nodiscard]] static bool tell_of_silent_probes(const struct session *session)
{
	FOR_EACH (entry, session->attached) {
		const struct attachment *attachment = *entry;
		bool has_fired;

		if (!wrapper_read_fired(session->wrapper, attachment->function, &has_fired))
			return false;
		if (!has_fired)
			log_message("%s never fired on %s: %s", attachment->function,
				    attachment->spec,
				    attachment->provider->can_be_inlined
					    ? attachment->on_return
						      ? "nothing called it, no call returned, or "
							"its callers have it inlined"
						      : "nothing called it, or its callers have it "
							"inlined"
					    : "it did not happen");
	}
	return true;
}

[[nodiscard]] static bool update_skipped_count(struct session *session, bool is_final)
{
	uint64_t due_count = 0, run_count = 0;

	FOR_EACH (sampler, session->samplers) {
		uint64_t overflow_count;

		if ((is_final && !sampler_stop(*sampler)) ||
		    !sampler_count_overflows(*sampler, &overflow_count))
			return false;
		due_count += overflow_count;
	}
	if (due_count && !wrapper_read_sample_count(session->wrapper, &run_count))
		return false;
	session->skipped_count = MAX(session->skipped_count, due_count - MIN(due_count, run_count));
	return true;
}

[[nodiscard]] static bool update_misses(struct session *session)
{
	struct misses *misses = &session->misses;
	uint64_t previous_count = misses->missed_return_count, estimated_count;

	if (!misses_read(&session->context, misses) ||
	    !returns_count_missed(&session->returns, &estimated_count))
		return false;
	misses->missed_return_count =
		MAX(previous_count, misses->missed_return_count + estimated_count);
	return true;
}

bool session_report(struct session *session, bool last)
{
	if (!update_misses(session) || !update_skipped_count(session, last))
		return false;
	if (last && !wrapper_stop(session->wrapper))
		return false;
	streams_drain(session->streams, last);
	stack_names_forget_kernel(&session->printer.names);
	if (!tables_print(session->tables))
		return false;
	return !last || tell_of_silent_probes(session);
}

bool session_add_losses(struct session *session, struct losses *losses)
{
	losses->counts[LOSS_UNPAIRED] += session->misses.missed_return_count;
	losses->counts[LOSS_THROTTLED] += session->throttled_count;
	losses->counts[LOSS_SKIPPED] += session->skipped_count + session->misses.skipped_count;
	return losses_add_from_probe(losses, session->probe, "hotprobe_losses");
}
