#ifndef SMRF_CLIENTS_CLI_STORE_H
#define SMRF_CLIENTS_CLI_STORE_H

int smrf_store_main(int argc, char **argv);

#endif
