#include "testing.h"

#include "report/flame_layout.h"

static bool read_text(struct folded *folded, const char *text)
{
	AUTO_CLOSE int descriptor = file_in_memory(text, strlen(text));

	return folded_read(folded, &(struct folded_input){ descriptor, "input" });
}

TEST(folded_text_as_people_save_it)
{
	struct folded folded = {};
	struct capture capture;

	assert_true(read_text(&folded, "\xef\xbb\xbf"
				       "b;f(int, char) const 2\r\n\r\n# a comment\n  a 1;x 0.25 "
				       "\nb;f(int, char) const\t3"));
	folded_sort(&folded);
	folded_write(&folded, capture_begin(&capture));
	folded_release(&folded);

	AUTO_FREE char *text = capture_end(&capture);
	assert_string_equal(text, "a 1;x 0.25\nb;f(int, char) const 5\n");
}

TEST(a_bad_line_is_named_by_number)
{
	static const char *const bad[] = { "a;b", "12", "a -1", "a 1e3", "a 1,5", "a nan" };

	for (size_t i = 0; i < countof(bad); i++) {
		AUTO_FREE char *text = format_string("a 1\n\n%s\nb 2\n", bad[i]);
		struct folded folded = {};

		assert_fails_with(read_text(&folded, text), "input, line 3: ");
		folded_release(&folded);
	}
}

TEST(a_written_stack_is_never_read_as_a_comment)
{
	static const char *const task_names[] = { "#1", "# 1", " # 1", "#" };
	struct folded written = {}, read_back = {};
	struct capture capture;

	for (size_t i = 0; i < countof(task_names); i++) {
		AUTO_STRINGS strings frames = {};

		strings_add(&frames, "vfs_read");
		strings_add(&frames, "%s", task_names[i]);
		folded_add(&written, folded_join(&frames), 1, 0);
	}
	folded_write(&written, capture_begin(&capture));

	AUTO_FREE char *text = capture_end(&capture);
	assert_true(read_text(&read_back, text));
	assert_int_equal(read_back.stacks.count, countof(task_names));
	folded_release(&written);
	folded_release(&read_back);
}

TEST(lines_that_straddle_blocks_are_whole)
{
	struct folded folded = {};
	struct capture capture;
	FILE *stream = capture_begin(&capture);

	for (int i = 0; i < 30000; i++)
		fprintf(stream, "%0*d 2\n", 300 + i % 101, 7);

	AUTO_FREE char *text = capture_end(&capture);
	assert_true(read_text(&folded, text));
	folded_sort(&folded);
	assert_int_equal(folded.stacks.count, 101);
	assert_true(folded_total(&folded) == 60000);
	folded_release(&folded);
}

/* The sum over the stacks that start with the box's own path, found the slow way. */
static double true_width(const struct folded *folded, const struct flame_box *box)
{
	const struct folded_stack *owner = folded->stacks.items;
	double width = 0;

	while (box->name < owner->frames || box->name > owner->frames + owner->length)
		owner++;

	size_t length = (size_t)(box->name - owner->frames) + box->name_length;
	FOR_EACH (stack, folded->stacks) {
		if (stack->length >= length && memcmp(stack->frames, owner->frames, length) == 0 &&
		    (stack->length == length || stack->frames[length] == FRAME_SEPARATOR))
			width += stack->count;
	}
	return width;
}

TEST(each_box_is_as_wide_as_its_stacks_and_lies_on_its_parent)
{
	/* Some are the starts of others, and sort on both sides of ';'. */
	static const char *const names[] = { "a", "a b", "a.b", "ab", "a~" };
	uint64_t seed = 5;

	for (int round = 0; round < 200; round++) {
		struct folded folded = {};
		struct flame_box path[8];

		for (uint64_t stacks = 1 + random_below(&seed, 60); stacks; stacks--) {
			AUTO_STRINGS strings frames = {};

			for (uint64_t depth = 1 + random_below(&seed, 5); depth; depth--)
				strings_add(&frames, "%s",
					    names[random_below(&seed, countof(names))]);
			folded_add(&folded, folded_join(&frames),
				   (double)(1 + random_below(&seed, 9)), 0);
		}
		folded_sort(&folded);

		AUTO_FREE_ARRAY flame_boxes boxes = flame_layout(&folded, 0);
		FOR_EACH (box, boxes) {
			const struct flame_box *parent = &path[box->depth - (box->depth > 0)];

			path[box->depth] = *box;
			assert_true(box->width == (box->depth ? true_width(&folded, box)
							      : folded_total(&folded)));
			assert_true(box->start >= parent->start &&
				    box->start + box->width <= parent->start + parent->width);
			assert_true(box->parent_width == parent->width);
		}
		folded_release(&folded);
	}
}

TEST(rounding_keeps_the_sum)
{
	struct folded folded = {};

	for (int i = 0; i < 100; i++)
		folded_add(&folded, format_string("%d", i), 200.0 / 49, 0);
	folded_round(&folded);
	assert_true(folded_total(&folded) == 408);
	folded_release(&folded);
}

RUN_TESTS(CASE(folded_text_as_people_save_it), CASE(a_bad_line_is_named_by_number),
	  CASE(a_written_stack_is_never_read_as_a_comment),
	  CASE(lines_that_straddle_blocks_are_whole),
	  CASE(each_box_is_as_wide_as_its_stacks_and_lies_on_its_parent),
	  CASE(rounding_keeps_the_sum))
