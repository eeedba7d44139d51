/* Indexes in struct pt_regs, for programs that must compile without headers. */
#pragma once

#ifdef __aarch64__
#define LINK_REGISTER_INDEX 30
#define STACK_POINTER_INDEX 31
#define PROGRAM_COUNTER_INDEX 32
#else
#define PROGRAM_COUNTER_INDEX 16
#define STACK_POINTER_INDEX 19
#endif
