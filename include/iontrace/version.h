#ifndef IONTRACE_VERSION_H
#define IONTRACE_VERSION_H

#define ITR_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

/** The version of the library that is loaded, which may differ from that of the headers. */
const char *itr_version(void);

#ifdef __cplusplus
}
#endif
#endif
