/* Each takes the arguments from its own name on, and returns the exit status. */
#pragma once

int run_main(int argc, char **argv);
int list_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int cache_main(int argc, char **argv);
int flame_main(int argc, char **argv);
