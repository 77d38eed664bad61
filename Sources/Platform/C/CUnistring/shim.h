#include <stdbool.h>
#include <unicase.h>
#include <uninorm.h>

// The two forms are macros that Swift cannot import. The result is in `room` only if it fits.
static inline uint8_t *unicode_normalize(bool composed, const uint8_t *text, size_t count, uint8_t *room, size_t *size) {
    return u8_normalize(composed ? UNINORM_NFC : UNINORM_NFD, text, count, room, size);
}

// In capitals, with each accent apart from its letter. The caller frees the result.
static inline uint8_t *unicode_decomposed_capitals(const uint8_t *text, size_t count, size_t *size) {
    return u8_toupper(text, count, NULL, UNINORM_NFKD, NULL, size);
}
