// Compiles stb's implementation, with only the formats that the command reads.
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_FAILURE_USERMSG
#include <stb_image.h>

// Without SIMD this compiles several times faster, and an image is resized only once.
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STBIR_NO_SIMD
#include <stb_image_resize2.h>
