#include "kernels/ops/signal/register.h"

namespace twite {

void RegisterSignalOperators(Registry& registry) {
  RegisterAudioSpectrogram(registry);
  RegisterHadamardRotation(registry);
  RegisterMfcc(registry);
  RegisterRfft2d(registry);
}

}  // namespace twite
