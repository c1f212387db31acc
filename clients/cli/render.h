#ifndef SMRF_CLI_RENDER_H
#define SMRF_CLI_RENDER_H

int smrf_render_main(int argc, char **argv);

#endif
