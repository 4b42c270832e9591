/** The subcommands. Each gets the arguments from its own name on, and leaves printing the error to
 *  main. */
#ifndef ITR_CLI_COMMANDS_H
#define ITR_CLI_COMMANDS_H

#include <iontrace/error.h>

itr_status itr_command_run(int argc, char **argv, itr_error *err);
itr_status itr_command_pack(int argc, char **argv, itr_error *err);
itr_status itr_command_listen(int argc, char **argv, itr_error *err);
itr_status itr_command_info(int argc, char **argv, itr_error *err);
itr_status itr_command_map(int argc, char **argv, itr_error *err);
itr_status itr_command_distribution(int argc, char **argv, itr_error *err);
itr_status itr_command_spectrum(int argc, char **argv, itr_error *err);
itr_status itr_command_lines(int argc, char **argv, itr_error *err);
itr_status itr_command_track(int argc, char **argv, itr_error *err);
itr_status itr_command_export(int argc, char **argv, itr_error *err);
itr_status itr_command_serve(int argc, char **argv, itr_error *err);
itr_status itr_command_steer(int argc, char **argv, itr_error *err);
itr_status itr_command_sweep(int argc, char **argv, itr_error *err);
itr_status itr_command_plan(int argc, char **argv, itr_error *err);
itr_status itr_command_rates(int argc, char **argv, itr_error *err);

#endif
