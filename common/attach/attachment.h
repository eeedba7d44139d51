/* What a function is to be attached to, from FN=SPEC or from one of BCC's names. */
#pragma once

#include "base/memory.h"

struct provider;

struct attachment {
	char *function;
	char *spec;
	const struct provider *provider;
	bool on_return;
	char *scope;     /* a tracepoint's category, a module or a file; else NULL */
	char *name;      /* NULL for a profile */
	uint64_t number; /* a profile's frequency, an event's period or a kprobe's offset */
};

typedef ARRAY_OF(struct attachment) attachments;

[[nodiscard]] bool attachment_parse(const char *text, struct attachment *attachment);
/* False if the name is not one of BCC's. */
[[nodiscard]] bool attachment_from_name(const char *function, struct attachment *attachment);
void attachment_release(struct attachment *attachment);
void attachments_release(attachments *list);
