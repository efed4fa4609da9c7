// SPIR-V's enumerations. Include this in place of spirv.hpp.
//
// A project that builds only the C API may have headers as old as Debian 12's, so this supplies the newer
// names that we use. Where the headers have a name, theirs hides ours, and the two must agree.
#pragma once

#include <spirv/unified1/spirv.hpp>

namespace spv {
namespace newer {}
using namespace newer;  // NOLINT(google-build-using-namespace)

#define SHADERLOG_NEWER(Type, name, number)        \
  namespace newer {                                \
  constexpr Type name = static_cast<Type>(number); \
  }                                                \
  static_assert(spv::name == newer::name)

// NOLINTBEGIN(readability-identifier-naming): the names are the headers' own.
SHADERLOG_NEWER(Capability, CapabilityDescriptorHeapEXT, 5128);
SHADERLOG_NEWER(Capability, CapabilityPushConstantBanksNV, 5423);
SHADERLOG_NEWER(Op, OpTypeTensorARM, 4163);
SHADERLOG_NEWER(Op, OpTensorReadARM, 4164);
SHADERLOG_NEWER(Op, OpTensorWriteARM, 4165);
SHADERLOG_NEWER(Op, OpTypeUntypedPointerKHR, 4417);
SHADERLOG_NEWER(Op, OpUntypedVariableKHR, 4418);
SHADERLOG_NEWER(Op, OpUntypedAccessChainKHR, 4419);
SHADERLOG_NEWER(Op, OpUntypedInBoundsAccessChainKHR, 4420);
SHADERLOG_NEWER(Op, OpUntypedPtrAccessChainKHR, 4423);
SHADERLOG_NEWER(Op, OpUntypedInBoundsPtrAccessChainKHR, 4424);
SHADERLOG_NEWER(Op, OpUntypedArrayLengthKHR, 4425);
SHADERLOG_NEWER(Op, OpFmaKHR, 4427);
SHADERLOG_NEWER(Op, OpExtInstWithForwardRefsKHR, 4433);
SHADERLOG_NEWER(Op, OpTypeCooperativeMatrixKHR, 4456);
SHADERLOG_NEWER(Op, OpCooperativeMatrixLoadKHR, 4457);
SHADERLOG_NEWER(Op, OpCooperativeMatrixStoreKHR, 4458);
SHADERLOG_NEWER(Op, OpCooperativeMatrixMulAddKHR, 4459);
SHADERLOG_NEWER(Op, OpBufferPointerEXT, 5119);
SHADERLOG_NEWER(Op, OpAbortKHR, 5121);
SHADERLOG_NEWER(Op, OpUntypedImageTexelPointerEXT, 5126);
SHADERLOG_NEWER(Op, OpMemberDecorateIdEXT, 5127);
SHADERLOG_NEWER(Op, OpTypeVectorIdEXT, 5288);
SHADERLOG_NEWER(Op, OpCooperativeVectorMatrixMulNV, 5289);
SHADERLOG_NEWER(Op, OpCooperativeVectorOuterProductAccumulateNV, 5290);
SHADERLOG_NEWER(Op, OpCooperativeVectorReduceSumAccumulateNV, 5291);
SHADERLOG_NEWER(Op, OpCooperativeVectorMatrixMulAddNV, 5292);
SHADERLOG_NEWER(Op, OpCooperativeVectorLoadNV, 5302);
SHADERLOG_NEWER(Op, OpCooperativeVectorStoreNV, 5303);
SHADERLOG_NEWER(Op, OpHitObjectReorderExecuteShaderEXT, 5310);
SHADERLOG_NEWER(Op, OpHitObjectTraceReorderExecuteEXT, 5311);
SHADERLOG_NEWER(Op, OpHitObjectTraceMotionReorderExecuteEXT, 5312);
SHADERLOG_NEWER(Op, OpHitObjectTraceRayEXT, 5316);
SHADERLOG_NEWER(Op, OpHitObjectTraceRayMotionEXT, 5317);
SHADERLOG_NEWER(Op, OpHitObjectExecuteShaderEXT, 5319);
SHADERLOG_NEWER(Op, OpCooperativeMatrixLoadTensorNV, 5367);
SHADERLOG_NEWER(Op, OpCooperativeMatrixStoreTensorNV, 5368);
SHADERLOG_NEWER(Op, OpRawAccessChainNV, 5398);
SHADERLOG_NEWER(Op, OpControlBarrierArriveEXT, 6142);
SHADERLOG_NEWER(Op, OpControlBarrierWaitEXT, 6143);
// NOLINTEND(readability-identifier-naming)

#undef SHADERLOG_NEWER

}  // namespace spv
