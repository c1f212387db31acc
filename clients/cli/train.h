#ifndef SMRF_CLI_TRAIN_H
#define SMRF_CLI_TRAIN_H

int smrf_train_main(int argc, char **argv);

#endif
