// Rust's standard library imports ProcessPrng, which older versions of Wine lack.
#include <windows.h>

#include <wincrypt.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    HCRYPTPROV provider;
    if (!CryptAcquireContextW(&provider, NULL, NULL, PROV_RSA_FULL, CRYPT_VERIFYCONTEXT)) return FALSE;
    BOOL has_worked = CryptGenRandom(provider, count, bytes);
    CryptReleaseContext(provider, 0);
    return has_worked;
}
