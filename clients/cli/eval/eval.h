#ifndef SMRF_CLI_EVAL_H
#define SMRF_CLI_EVAL_H

int smrf_eval_main(int argc, char **argv);

#endif
