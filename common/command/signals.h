#pragma once

/* Turns SIGINT, SIGTERM and SIGHUP into a descriptor that becomes readable, and stays so. */
[[nodiscard]] int signals_open(void);
bool signals_are_pending(int signals);
