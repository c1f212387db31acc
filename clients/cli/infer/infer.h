#ifndef SMRF_CLI_INFER_INFER_H
#define SMRF_CLI_INFER_INFER_H

int smrf_infer_main(int argc, char **argv);

#endif
