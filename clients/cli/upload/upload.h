#ifndef SMRF_CLI_UPLOAD_H
#define SMRF_CLI_UPLOAD_H

int smrf_upload_main(int argc, char **argv);

#endif
