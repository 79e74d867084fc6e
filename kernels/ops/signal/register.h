#ifndef TWITE_KERNELS_OPS_SIGNAL_REGISTER_H_
#define TWITE_KERNELS_OPS_SIGNAL_REGISTER_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

// Registers every operator of this family. It calls the functions below, one for each source file.
void RegisterSignalOperators(Registry& registry);

void RegisterAudioSpectrogram(Registry& registry);
void RegisterHadamardRotation(Registry& registry);
void RegisterMfcc(Registry& registry);
void RegisterRfft2d(Registry& registry);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_SIGNAL_REGISTER_H_
