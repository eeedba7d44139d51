/* How a C text uses each identifier, as far as its tokens show. */
#pragma once

enum name_use {
	NAME_MENTIONED = 1 << 0,
	NAME_AS_TAG = 1 << 1,    /* struct NAME */
	NAME_AS_MEMBER = 1 << 2, /* ->NAME */
	NAME_DEFINED_AS_TAG = 1 << 3,
	/* As a typedef, enumerator, function, map or macro. */
	NAME_DEFINED = 1 << 4,
	NAME_UNDEFINED = 1 << 5, /* #undef NAME */
	/* At file scope. It comes with NAME_DEFINED. */
	NAME_DEFINED_AS_TYPEDEF = 1 << 6,
};

struct names;

/* Records those uses that are in `wanted`. The text must outlive the table. */
void names_scan(struct names **names, const char *text, unsigned wanted);
bool names_have(struct names *names, const char *name, enum name_use use);
void names_free(struct names *names);
