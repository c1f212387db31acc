#ifndef SMRF_CLI_TOKEN_H
#define SMRF_CLI_TOKEN_H

int smrf_token_main(int argc, char **argv);

#endif
