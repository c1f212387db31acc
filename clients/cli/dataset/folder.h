#ifndef SMRF_CLI_DATASET_FOLDER_H
#define SMRF_CLI_DATASET_FOLDER_H

#include "clients/cli/dataset/label_reader.h"
#include "clients/cli/dataset/layout.h"

struct smrf_dataset_folder {
    smrf_listing_t listing;
    smrf_label_reader_t reader;
    int used; /* how many of its frames are in the data set */
};

#endif
