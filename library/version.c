#include <iontrace/version.h>

const char *itr_version(void)
{
    return ITR_VERSION;
}
