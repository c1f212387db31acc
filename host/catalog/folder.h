#ifndef SMRF_HOST_CATALOG_FOLDER_H
#define SMRF_HOST_CATALOG_FOLDER_H

/* Visits the files of a folder that have this extension, if it exists, by their names without the
 * extension. Hidden files are left out, and any other file is logged. */
void smrf_folder_each(const char *folder, const char *wanted,
                      void (*visit)(void *data, const char *stem), void *data);

#endif
