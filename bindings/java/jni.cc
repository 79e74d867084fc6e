// Implements dev.twite.Native. The Java code owns the handles and does the locking.
#include <jni.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "twite/twite.h"

namespace {

using twite::Interpreter;
using twite::Model;
using twite::Runner;
using twite::Tensor;

constexpr const char* kIllegalArgumentException = "java/lang/IllegalArgumentException";
constexpr const char* kIllegalStateException = "java/lang/IllegalStateException";

struct Session {
  Interpreter interpreter;
  std::deque<Runner> signatures;
  std::atomic<bool> cancelled = false;
};

template <typename T>
T& FromHandle(jlong handle) {
  return *reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

jlong ToHandle(const void* object) { return reinterpret_cast<jlong>(object); }

// Strings are passed as byte arrays, because JNI's modified UTF-8 differs from standard UTF-8.
std::string FromBytes(JNIEnv* env, jbyteArray array) {
  std::string bytes(env->GetArrayLength(array), '\0');
  env->GetByteArrayRegion(array, 0, std::ssize(bytes), reinterpret_cast<jbyte*>(bytes.data()));
  return bytes;
}

// Both overloads return null, with an exception pending, if the Java heap is exhausted.
jbyteArray ToBytes(JNIEnv* env, std::string_view bytes) {
  jbyteArray array = env->NewByteArray(std::ssize(bytes));
  if (array == nullptr) return nullptr;
  env->SetByteArrayRegion(array, 0, std::ssize(bytes),
                          reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

jobjectArray ToBytes(JNIEnv* env, absl::Span<const std::string_view> strings) {
  jobjectArray array = env->NewObjectArray(std::ssize(strings), env->FindClass("[B"), nullptr);
  for (jsize i = 0; array != nullptr && i < std::ssize(strings); ++i) {
    jbyteArray bytes = ToBytes(env, strings[i]);
    if (bytes == nullptr) return nullptr;
    env->SetObjectArrayElement(array, i, bytes);
    env->DeleteLocalRef(bytes);
  }
  return array;
}

jintArray ToInts(JNIEnv* env, const twite::Shape& shape) {
  const std::vector<jint> dimensions(shape.begin(), shape.end());
  jintArray array = env->NewIntArray(shape.rank());
  if (array != nullptr) env->SetIntArrayRegion(array, 0, shape.rank(), dimensions.data());
  return array;
}

template <typename... Arguments>
jobject ConstructObject(JNIEnv* env, const char* name, const char* signature,
                        Arguments... arguments) {
  if (env->ExceptionCheck() == JNI_TRUE) return nullptr;
  jclass type = env->FindClass(name);
  return env->NewObject(type, env->GetMethodID(type, "<init>", signature), arguments...);
}

// Returns whether `status` is OK. Otherwise it leaves a pending exception of class `exception`.
bool CheckStatus(JNIEnv* env, const absl::Status& status,
                 const char* exception = kIllegalArgumentException) {
  if (status.ok()) return true;
  jstring encoding = env->NewStringUTF("UTF-8");
  jobject message = ConstructObject(env, "java/lang/String", "([BLjava/lang/String;)V",
                                    ToBytes(env, status.message()), encoding);
  jobject error = ConstructObject(env, exception, "(Ljava/lang/String;)V", message);
  if (error != nullptr) env->Throw(static_cast<jthrowable>(error));
  return false;
}

jlong OpenSession(JNIEnv* env, absl::StatusOr<std::shared_ptr<const Model>> model,
                  jint thread_count, jboolean use_xnnpack) {
  if (!CheckStatus(env, model.status())) return 0;
  const auto kernels =
      use_xnnpack == JNI_TRUE ? twite::KernelSet::kAll : twite::KernelSet::kWithoutDelegates;
  absl::StatusOr<Interpreter> interpreter =
      Interpreter::Create(*std::move(model), twite::BuiltinRegistry(kernels), {thread_count});
  if (!CheckStatus(env, interpreter.status())) return 0;
  return ToHandle(new Session{*std::move(interpreter)});
}

// Keeps `object` from being collected until the result is destroyed, which a Java thread must do.
// Returns null if the JVM has no memory for the reference.
std::shared_ptr<const void> CreateGlobalReference(JNIEnv* env, jobject object) {
  JavaVM* vm = nullptr;
  jobject reference = env->GetJavaVM(&vm) == JNI_OK ? env->NewGlobalRef(object) : nullptr;
  if (reference == nullptr) return nullptr;
  return {reference, [vm](jobject released) {
            // A JNIEnv belongs to one thread, and another one may close the interpreter.
            void* current_env = nullptr;
            if (vm->GetEnv(&current_env, JNI_VERSION_1_6) != JNI_OK) return;
            static_cast<JNIEnv*>(current_env)->DeleteGlobalRef(released);
          }};
}

absl::Span<Tensor* const> GetTensors(jlong runner, jboolean is_output) {
  return is_output == JNI_TRUE ? FromHandle<Runner>(runner).outputs()
                               : FromHandle<Runner>(runner).inputs();
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,misc-unused-parameters)
#define TWITE_NATIVE(result, name, ...)                             \
  extern "C" JNIEXPORT result JNICALL Java_dev_twite_Native_##name( \
      [[maybe_unused]] JNIEnv* env, jclass /*type*/ __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses,misc-unused-parameters)

TWITE_NATIVE(jbyteArray, getVersion) { return ToBytes(env, twite::Version()); }

TWITE_NATIVE(jlong, getMemoryLimit) {
  return static_cast<jlong>(std::min<uint64_t>(twite::Memory::Limit(), INT64_MAX));
}

TWITE_NATIVE(void, setMemoryLimit, jlong bytes) {
  twite::Memory::SetLimit(std::min<uint64_t>(bytes, SIZE_MAX));
}

TWITE_NATIVE(jlong, openFile, jbyteArray path, jint thread_count, jboolean use_xnnpack) {
  return OpenSession(env, Model::FromFile(FromBytes(env, path)), thread_count, use_xnnpack);
}

TWITE_NATIVE(jlong, openBuffer, jobject buffer, jint thread_count, jboolean use_xnnpack) {
  const absl::Span bytes(static_cast<const uint8_t*>(env->GetDirectBufferAddress(buffer)),
                         env->GetDirectBufferCapacity(buffer));
  std::shared_ptr<const void> owner = CreateGlobalReference(env, buffer);
  if (owner == nullptr) {
    CheckStatus(env, twite::Invalid("cannot create a global reference to the model's buffer"),
                kIllegalStateException);
    return 0;
  }
  return OpenSession(env, Model::FromBuffer(bytes, std::move(owner)), thread_count, use_xnnpack);
}

TWITE_NATIVE(void, close, jlong session) { delete &FromHandle<Session>(session); }

TWITE_NATIVE(void, enableCancellation, jlong session) {
  FromHandle<Session>(session).interpreter.SetStopCheck(
      [&cancelled = FromHandle<Session>(session).cancelled] {
        return cancelled ? absl::CancelledError("the run was cancelled") : absl::OkStatus();
      });
}

TWITE_NATIVE(void, setTimeLimit, jlong session, jlong nanoseconds) {
  FromHandle<Session>(session).interpreter.SetTimeLimit(std::chrono::nanoseconds(nanoseconds));
}

TWITE_NATIVE(void, setCancelled, jlong session, jboolean cancelled) {
  FromHandle<Session>(session).cancelled = cancelled == JNI_TRUE;
}

TWITE_NATIVE(void, resetVariables, jlong session) {
  CheckStatus(env, FromHandle<Session>(session).interpreter.ResetVariableTensors());
}

TWITE_NATIVE(jobjectArray, getSignatureKeys, jlong session) {
  std::vector<std::string_view> keys;
  for (const auto& signature : FromHandle<Session>(session).interpreter.model()->signatures()) {
    keys.push_back(signature.key);
  }
  return ToBytes(env, keys);
}

TWITE_NATIVE(jlong, getMainRunner, jlong session) {
  return ToHandle(static_cast<Runner*>(&FromHandle<Session>(session).interpreter));
}

TWITE_NATIVE(jlong, getSignatureRunner, jlong session, jbyteArray key) {
  absl::StatusOr<Runner> runner =
      FromHandle<Session>(session).interpreter.GetSignature(FromBytes(env, key));
  if (!CheckStatus(env, runner.status())) return 0;
  return ToHandle(&FromHandle<Session>(session).signatures.emplace_back(*std::move(runner)));
}

TWITE_NATIVE(jobjectArray, getNames, jlong runner, jboolean is_output) {
  const Runner& self = FromHandle<Runner>(runner);
  return ToBytes(env, is_output == JNI_TRUE ? self.output_names() : self.input_names());
}

TWITE_NATIVE(jlong, getTensor, jlong runner, jboolean is_output, jint index) {
  return ToHandle(GetTensors(runner, is_output)[index]);
}

TWITE_NATIVE(void, resize, jlong runner, jint index, jintArray shape) {
  std::vector<jint> dimensions(env->GetArrayLength(shape));
  env->GetIntArrayRegion(shape, 0, std::ssize(dimensions), dimensions.data());
  CheckStatus(
      env, FromHandle<Runner>(runner).ResizeInput(index, {dimensions.begin(), dimensions.end()}));
}

TWITE_NATIVE(jboolean, allocate, jlong runner) {
  if (FromHandle<Runner>(runner).is_allocated()) return JNI_FALSE;
  CheckStatus(env, FromHandle<Runner>(runner).AllocateTensors(), kIllegalStateException);
  return JNI_TRUE;
}

TWITE_NATIVE(void, invoke, jlong runner) { CheckStatus(env, FromHandle<Runner>(runner).Invoke()); }

TWITE_NATIVE(jintArray, getShapeSignature, jlong runner, jint index) {
  return ToInts(env, FromHandle<Runner>(runner).subgraph().tensors[index].shape_signature);
}

TWITE_NATIVE(jint, getIndex, jlong tensor) { return FromHandle<Tensor>(tensor).index(); }

TWITE_NATIVE(jbyteArray, getName, jlong tensor) {
  return ToBytes(env, FromHandle<Tensor>(tensor).name());
}

TWITE_NATIVE(jbyteArray, getTypeName, jlong tensor) {
  return ToBytes(env, Name(FromHandle<Tensor>(tensor).type()));
}

TWITE_NATIVE(jboolean, hasOneScale, jlong tensor) {
  const Tensor& self = FromHandle<Tensor>(tensor);
  return self.is_quantized() && self.quantization()->per_tensor() ? JNI_TRUE : JNI_FALSE;
}

TWITE_NATIVE(jfloat, getScale, jlong tensor) { return FromHandle<Tensor>(tensor).scale(); }

TWITE_NATIVE(jint, getZeroPoint, jlong tensor) { return FromHandle<Tensor>(tensor).zero_point(); }

TWITE_NATIVE(jintArray, getShape, jlong tensor) {
  return ToInts(env, FromHandle<Tensor>(tensor).shape());
}

TWITE_NATIVE(jlong, getByteSize, jlong tensor) { return FromHandle<Tensor>(tensor).byte_size(); }

TWITE_NATIVE(jlong, getFixedAddress, jlong tensor) {
  return FromHandle<Tensor>(tensor).is_dynamic() ? 0 : ToHandle(FromHandle<Tensor>(tensor).data());
}

TWITE_NATIVE(jobject, getMemory, jlong tensor) {
  auto& self = FromHandle<Tensor>(tensor);
  if (self.data() == nullptr) return nullptr;
  if (self.byte_size() <= INT32_MAX) return env->NewDirectByteBuffer(self.data(), self.byte_size());
  CheckStatus(env,
              twite::Invalid("tensor '", self.name(), "' is ", self, ", too large for a buffer"));
  return nullptr;
}

TWITE_NATIVE(jobjectArray, readStrings, jlong tensor) {
  const auto strings = FromHandle<Tensor>(tensor).Read<std::string_view>();
  return strings.ok() ? ToBytes(env, *strings) : nullptr;
}

TWITE_NATIVE(void, writeStrings, jlong tensor, jobjectArray elements) {
  std::vector<std::string> strings;
  for (jsize i = 0; i < env->GetArrayLength(elements); ++i) {
    jobject element = env->GetObjectArrayElement(elements, i);
    strings.push_back(FromBytes(env, static_cast<jbyteArray>(element)));
    env->DeleteLocalRef(element);
  }
  const std::vector<std::string_view> views(strings.begin(), strings.end());
  CheckStatus(env, FromHandle<Tensor>(tensor).Write<std::string_view>(views));
}
