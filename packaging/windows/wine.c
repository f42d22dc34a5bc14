/* For the smoke test under wine only: see installers/wine.py. */
#include <windows.h>

BOOLEAN NTAPI SystemFunction036(void *buffer, ULONG length);

BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T length) { return SystemFunction036(buffer, length); }

INT_PTR WINAPI fail(void) { return 0; }
