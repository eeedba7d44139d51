#include "testing.h"

#include "attach/attachment.h"
#include "base/text.h"
#include "compile/image.h"
#include "compile/includes.h"
#include "compile/parameters.h"
#include "compile/preamble.h"
#include "compile/source.h"

TEST(parameters_replace_whole_identifiers_only)
{
	struct parameters parameters = {};
	struct capture capture;

	parameters_set(&parameters, "TO", -1);
	parameters_set(&parameters, "PID", 70000);
	parameters_substitute(&parameters, "TOTAL-TO+PID_MAX/*PID*/\"PID\"(PID)// TO\n",
			      capture_begin(&capture));

	AUTO_FREE char *text = capture_end(&capture);
	assert_string_equal(text, "TOTAL-(-1)+PID_MAX/*PID*/\"PID\"(70000)// TO\n");
}

TEST(the_preamble_ends_at_the_last_leading_include_outside_any_condition)
{
	struct preamble preamble = preamble_split(
		"/* a\n b */\n#define  F(x)\\\n x // c\n#include <a/b.h>\n#if X\n"
		"#  include <c.h>\n#endif\n#define LATE\n#ifndef G\n#include <d.h>\nint x;\n");

	assert_string_equal(preamble.directives,
			    "#define F(x) x\n#include <a/b.h>\n#if X\n# include <c.h>\n#endif\n");
	assert_string_equal(preamble.rest,
			    "\n\n\n\n\n\n\n\n#define LATE\n#ifndef G\n#include <d.h>\nint x;\n");
	preamble_release(&preamble);
}

TEST(text_reads_the_same_however_it_was_saved)
{
	SCRATCH_DIRECTORY(directory);
	AUTO_FREE char *path = format_string("%s/probe.c", directory);

	put_file("\xef\xbb\xbf"
		 "a\r\nb\rc\n",
		 "%s", path);

	AUTO_FREE char *text = source_read(path);
	assert_string_equal(text, "a\nb\nc\n");
	assert_true(file_replace(path,
				 "\xff\xfe"
				 "a\0",
				 4, 0600));
	assert_fails_with(source_read(path), "UTF-16");
	assert_fails_with(source_read("/dev/zero"), "larger than the limit");
}

/* "FILE:LINE" of a position in the text, which may have #line directives. */
static char *locate_line(const char *name, const char *text, const char *position)
{
	int name_length = (int)strlen(name);
	unsigned number = 1;

	for (const char *end; (end = strchr(text, '\n')) && end < position; text = end + 1) {
		const char *directive = text_after(text + strspn(text, " \t"), "#line ");
		const char *quote =
			directive ? memchr(directive, '"', (size_t)(end - directive)) : nullptr;

		number = quote ? (unsigned)strtoul(directive, nullptr, 10) : number + 1;
		if (quote) {
			name = quote + 1;
			name_length = (int)strcspn(name, "\"\n");
		}
	}
	return format_string("%.*s:%u", name_length, name, number);
}

TEST(joined_headers_keep_their_lines_and_a_cycle_needs_a_guard)
{
	SCRATCH_DIRECTORY(directory);
	AUTO_FREE char *name = format_string("%s/main.c", directory);
	AUTO_STRINGS strings files = {};

	put_file("#pragma once\n#include \"../a.h\"\nin_b\n", "%s/sub/b.h", directory);
	put_file("#ifndef A\n#define A\n#include \"sub/b.h\"\n#endif\n", "%s/a.h", directory);
	put_file("#include \"loop.h\"\n", "%s/loop.h", directory);

	AUTO_FREE char *joined =
		includes_join(name, "/* #include \"loop.h\" */\n#include \"a.h\"\nin_main\n",
			      &(strings){}, &files);
	AUTO_FREE char *in_header = locate_line(name, joined, strstr(joined, "in_b"));
	AUTO_FREE char *in_main = locate_line(name, joined, strstr(joined, "in_main"));
	assert_string_equal(in_header + strlen(directory), "/sub/b.h:3");
	assert_string_equal(in_main + strlen(directory), "/main.c:3");
	assert_fails_with(includes_join(name, "\n#include \"loop.h\"\n", &(strings){}, &files),
			  "main.c:2: ");
	assert_contains(error_message(), "loop.h includes itself");
}

TEST(specs_print_as_they_were_given)
{
	static const char *const good[] = { "kprobe:vfs_*",   "kretprobe:f",     "syscall:read",
					    "tracepoint:a:b", "rawtracepoint:b", "uprobe:/a:b/c:f",
					    "uretprobe:c:f",  "profile:99",      "event:cs:10",
					    "kretfunc:f" };
	static const char *const bad[] = { "f",
					   "=kprobe:a",
					   "f=",
					   "f=kprobe",
					   "f=kprobe:",
					   "f=kprobe:a:b:c",
					   "f=tracepoint::b",
					   "f=profile:0",
					   "f=profile:x",
					   "f=event:cs",
					   "f=event:what:1",
					   "f=usdt:a",
					   "1=kprobe:a" };
	struct attachment attachment;

	for (size_t i = 0; i < countof(good); i++) {
		AUTO_FREE char *text = format_string("f=%s", good[i]);

		assert_true(attachment_parse(text, &attachment));
		assert_string_equal(attachment.spec, good[i]);
		attachment_release(&attachment);
	}
	for (size_t i = 0; i < countof(bad); i++)
		assert_false(attachment_parse(bad[i], &attachment));
}

TEST(bccs_names_say_where_to_attach)
{
	static const char *const cases[][2] = {
		{ "kprobe__sys_clone", "syscall:clone" },
		{ "kretprobe____x", "kretprobe:__x" },
		{ "tracepoint__sched__sched_switch", "tracepoint:sched:sched_switch" },
		{ "kfunc__vmlinux__f", "kfunc:f" },
		{ "raw_tracepoint__t", "rawtracepoint:t" },
	};
	struct attachment attachment;

	for (size_t i = 0; i < countof(cases); i++) {
		assert_true(attachment_from_name(cases[i][0], &attachment));
		assert_string_equal(attachment.spec, cases[i][1]);
		attachment_release(&attachment);
	}
	assert_false(attachment_from_name("trace_entry", &attachment));
}

TEST(an_image_is_whole_or_refused)
{
	struct bpf_insn code[] = { { WIDE_LOAD, .src_reg = BPF_PSEUDO_MAP_FD },
				   {},
				   { BPF_JMP | BPF_EXIT } };
	struct image_map map = { "counts", BPF_MAP_TYPE_HASH, 4, 8, 100 };
	struct image_function function = { "probe", code, countof(code) };
	struct image original = { "GPL", .maps = { &map, 1 }, .functions = { &function, 1 } };
	struct capture capture;

	image_encode(&original, capture_begin(&capture));

	AUTO_FREE char *bytes = capture_end(&capture);
	struct image *image = image_decode(bytes, capture.size);
	assert_string_equal(image->maps.items->name, "counts");
	assert_int_equal(image->maps.items->max_entries, 100);
	assert_memory_equal(image->functions.items->instructions, code, sizeof(code));
	image_free(image);
	for (size_t size = 0; size < capture.size; size++)
		assert_null(image_decode(bytes, size));

	code[0].imm = 1;
	image_encode(&original, capture_begin(&capture));

	AUTO_FREE char *with_unknown_map = capture_end(&capture);
	assert_null(image_decode(with_unknown_map, capture.size));
}

RUN_TESTS(CASE(parameters_replace_whole_identifiers_only),
	  CASE(the_preamble_ends_at_the_last_leading_include_outside_any_condition),
	  CASE(text_reads_the_same_however_it_was_saved),
	  CASE(joined_headers_keep_their_lines_and_a_cycle_needs_a_guard),
	  CASE(specs_print_as_they_were_given), CASE(bccs_names_say_where_to_attach),
	  CASE(an_image_is_whole_or_refused))
