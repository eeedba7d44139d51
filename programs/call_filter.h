/* What the call filter shares with user space. */
#pragma once

#include "include/shared.h"

/* What a probed instruction does for one function. It can have several roles. */
enum site_role {
	ROLE_RETURN = 1 << 0,
	ROLE_ENTRY = 1 << 1,
	ROLE_CALLEE_ENTRY = 1 << 2, /* of a function that tail calls reach */
	ROLE_NOT_TAKEN = 1 << 3,    /* follows a conditional jump that has one of the next roles */
	ROLE_LOOP = 1 << 4,         /* jumps to the entry of its own function */
	ROLE_TAIL_CALL = 1 << 5,
	/* A tail call through the GOT, which the dynamic linker may bind to an unprobed function.
	 */
	ROLE_DYNAMIC_TAIL_CALL = 1 << 6,
};

/* How many calls one return instruction can complete, in a recursion of tail calls. */
#define RETURN_REPEAT_LIMIT 16

struct call_key {
	__u32 tgid, function_id;
	__u64 stack_pointer;
};

struct pending_call {
	__u64 return_address;
	__u64 jump_ns;      /* of the last ROLE_DYNAMIC_TAIL_CALL */
	__u64 call_count;   /* above 1 if tail calls have entered the function again */
	__u32 return_count; /* how many of those calls have been reported */
	__u32 jump_roles;   /* of the jump that has not arrived at an entry yet, or 0 */
};
