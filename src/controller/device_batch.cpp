#include "mppi/device_batch.hpp"

#include "controller/backend_selection.hpp"
#include "mppi/detail/backend/device_batch_backend.hpp"
#include "mppi/detail/backend/refiner.hpp"
#include "mppi/detail/require.hpp"

namespace mppi::detail {

void ParameterBinder::bind(const float& value) {
  const std::optional<MemberRange> member = find_member(&value, sizeof value, model_, cost_, layout_);
  require(member.has_value(), "parameter ", bindings.size(),
          " of the DeviceBatch is not a member of the model or the cost: select_parameters must take both by "
          "reference, and return std::tie of their members");
  bindings.push_back(
      {member->is_in_model, static_cast<int>(member->offset), static_cast<int>(bindings.size())});
}

DeviceBatchBase::DeviceBatchBase(const ProblemTraits& traits, std::shared_ptr<Problem> problem,
                                 const Options& options, int count, std::vector<ParameterBinding> parameters)
    : size_(count), parameter_dim_(parameters.empty() ? 0 : parameters.back().column + 1) {
  require_between("the DeviceBatch's count", count, 1, kMaxBatch);
  require(options.backend != Backend::kCpu,
          "Options::backend is kCpu, but a DeviceBatch runs only on a GPU: use Batch");
  require(
      options.feedback.kind == FeedbackKind::kNone,
      "Options::feedback cannot be used in a DeviceBatch, as its gains are computed on the host: use Batch");
  require(!options.time_budget,
          "Options::time_budget cannot be used in a DeviceBatch, which never waits for an iteration");
  Configuration configuration = make_configuration(traits, std::move(problem), options);
  const SearchView search = configuration.data.search();
  require(!search.has_array(&BufferOffsets::drift),
          "Options::disturbance_bandwidth cannot be used in a DeviceBatch, as its estimate is made on the "
          "host: use Batch");
  const RefinementLayout refinement = search.config().refinement_iterations > 0
                                          ? make_refinement_layout(traits, options.horizon)
                                          : RefinementLayout{};
  const DeviceBatchConfig config{compute_capacity(traits, configuration, count),
                                 std::move(configuration.data),
                                 std::move(configuration.limits),
                                 std::move(parameters),
                                 parameter_dim_,
                                 refinement};
  try {
    const CudaProblem& cuda = get_cuda_problem(traits);
    backend_ = cuda.make_device_batch(cuda, config);
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument(concat("a DeviceBatch needs a GPU, but ", error.what()));
  }
}

DeviceBatchBase::DeviceBatchBase(DeviceBatchBase&& other) noexcept = default;
DeviceBatchBase& DeviceBatchBase::operator=(DeviceBatchBase&& other) noexcept = default;
DeviceBatchBase::~DeviceBatchBase() = default;

void DeviceBatchBase::update_async(const DeviceArrays& arrays, double elapsed_seconds, CUstream_st* stream) {
  require(arrays.states != nullptr, "DeviceArrays::states is null");
  require(arrays.commands != nullptr, "DeviceArrays::commands is null");
  require(arrays.parameters == nullptr || parameter_dim_ > 0,
          "DeviceArrays::parameters is set, but the DeviceBatch was made without select_parameters");
  backend_->enqueue_update(arrays, elapsed_seconds, stream);
}

}  // namespace mppi::detail
