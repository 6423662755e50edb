# The usual tasks; CONTRIBUTING.md lists them. CMake does the building.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory

# An interpreter that already has the tests' main packages serves as it is.
HAS_PACKAGES = import sys, importlib.util as u; \
    sys.exit(not all(map(u.find_spec, "numpy pytest hypothesis pandas pyarrow matplotlib".split())))
PYTHON := $(or $(PYTHON),$(shell python3 -c '$(HAS_PACKAGES)' && echo python3 || echo .venv/bin/python))
PYTHON_SETUP = $(if $(filter .venv/%,$(PYTHON)),.venv/tests.done)
CONDA ?= $(firstword $(shell for tool in micromamba mamba conda; do command -v $$tool; done; true))

SOURCES = $(shell find include src geometry cli python tests examples bench -name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.cu')
WORKLOADS = $(BUILD)/workloads

# $(call build,FOLDER,OPTIONS[,TARGETS])
build = cmake -S . -B $(1) $(CMAKE_FLAGS) $(2) && cmake --build $(1) -j $(JOBS) $(if $(3),--target $(3))
ctest = ctest --output-on-failure --no-tests=error --test-dir
NOT_BY_DEFAULT = gpu|hip|opencl|slow
pytest = $(PYTHON) -m pytest -q --build=$(BUILD)

.PHONY: all demo install everything test test-sanitizers test-stress test-release test-gpu test-gpu-sanitizer
.PHONY: fuzz lint ptx abi wheel clean test-install test-subproject test-wheel test-wheel-gpu test-aarch64 test-debian
.PHONY: bench bench-segments bench-allocators bench-tracing bench-data bench-placed bench-voxels bench-files bench-cpu
.PHONY: bench-scale bench-mpi bench-python bench-python-cpu test-device test-opencl test-hip-on-cuda example-sycl

all:
	$(call build,$(BUILD),,isthmus-product)

demo: all
	$(BUILD)/isthmus demo

install: all
	cmake --install $(BUILD) $(if $(PREFIX),--prefix $(abspath $(patsubst ~/%,$(HOME)/%,$(PREFIX))))

everything:
	$(call build,$(BUILD))

test: everything $(PYTHON_SETUP)
	cmake --build $(BUILD) -j $(JOBS) --target isthmus-check-kernels
	$(ctest) $(BUILD) -j $(JOBS) -LE '$(NOT_BY_DEFAULT)'
	$(pytest)
	if $(BUILD)/isthmus devices --brief --device opencl; then $(MAKE) test-opencl; else echo 'Skipped: OpenCL'; fi

# Every test that takes a device, as in `make test-device DEVICE=hip`. It fails if the device is absent.
DEVICE_TESTS = tests/geometry
test-device: everything $(PYTHON_SETUP)
	$(if $(filter hip opencl,$(DEVICE)),,$(error give DEVICE=hip or DEVICE=opencl; cuda has `make test-gpu`))
	$(BUILD)/isthmus devices --device $(DEVICE)
	$(ctest) $(BUILD) -j $(JOBS) -L $(DEVICE) $(DEVICE_FILTER)
	$(pytest) --devices=$(DEVICE) -k $(DEVICE) $(DEVICE_TESTS)

# The conformance suites and the geometry, which is as much as a driver for the CPU can compile in a minute or two.
QUICK_OPENCL = conformance|opencl|gpu_process|resource|reuse|copy|block|atomic|intersect|rows|mesh_view|tracing
test-opencl:
	$(MAKE) test-device DEVICE=opencl DEVICE_FILTER="-R '^($(QUICK_OPENCL))[.]'" \
	    DEVICE_TESTS='tests/geometry/test_exactness.py tests/geometry/test_inside.py'

# The hip back end on an NVIDIA GPU, over a library that forwards its calls.
test-hip-on-cuda: everything
	ISTHMUS_HIP=$(abspath $(BUILD))/tests/device/libhip_over_cuda.so $(MAKE) test-device DEVICE=hip

# $(call with_opencl,CONDA'S PREFIX) Only that environment's driver is seen, and it finds the newer libstdc++ that it needs.
with_opencl = OCL_ICD_VENDORS=$(abspath $(1))/etc/OpenCL/vendors OCL_ICD_FILENAMES= \
    LD_PRELOAD=$(abspath $(1))/lib/libstdc++.so.6

DPCPP ?= $(BUILD)/dpcpp
example-sycl: all $(DPCPP)
	$(DPCPP)/bin/icpx -fsycl --gcc-toolchain=/usr -O2 -Wall -Wextra -Werror -Iinclude -isystem $(DPCPP)/include \
	    examples/sycl_pool.cpp $(BUILD)/libisthmus.a -Wl,-rpath,$(abspath $(DPCPP))/lib -o $(BUILD)/sycl_pool
	$(call with_opencl,$(DPCPP)) $(BUILD)/sycl_pool

# $(call sanitized,LEVEL,SANITIZERS) Under ASan, -Og saves more in compiling than it costs in running.
sanitized = -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=$(1) -DIST_SANITIZE=$(2)
test-sanitizers:
	$(call build,$(BUILD)-asan,$(call sanitized,-Og,address$(comma)undefined))
	$(ctest) $(BUILD)-asan -j $(JOBS) -LE '$(NOT_BY_DEFAULT)'
	$(call build,$(BUILD)-tsan,$(call sanitized,-O1,thread),threaded-tests)
	$(ctest) $(BUILD)-tsan -j $(JOBS) -L threaded

# Eight threads of mixed work, after which nothing may have grown. `make test-stress DEVICE=cuda` takes a GPU.
STRESS_SECONDS ?= 600
test-stress:
	$(call build,$(BUILD),,test_mixed_work)
	cd $(BUILD)/tests/stress && ./test_mixed_work $(or $(DEVICE),emu) $(STRESS_SECONDS)

POCL ?= $(BUILD)/pocl
test-release: $(PYTHON_SETUP) $(POCL)
	$(call build,$(BUILD),-DIST_QUICK_BUILD=OFF,all isthmus-check-kernels)
	$(MAKE) test-install
	$(MAKE) test-subproject
	$(MAKE) test-wheel
	$(MAKE) test-aarch64
	$(ctest) $(BUILD) -L slow
	$(pytest) tests/geometry --seeds=10 --full-size
	$(pytest) tests/io/test_documents.py tests/cli/test_holes.py tests/inspect/trace tests/python tests/stress --full-size
	$(MAKE) test-device DEVICE=opencl
	$(call with_opencl,$(POCL)) ISTHMUS_OPENCL_MEMORY=usm $(MAKE) test-device DEVICE=opencl
	$(MAKE) test-stress DEVICE=emu
	$(MAKE) test-sanitizers
	$(MAKE) lint ANALYZER_STEPS=225000 TEST_ANALYZER_STEPS=225000 SLOW_CHECKS= SLOW_TEST_CHECKS=

test-install: all $(PYTHON_SETUP)
	$(pytest) tests/release/test_install.py --full-size

test-subproject: $(PYTHON_SETUP)
	$(pytest) tests/release/test_subproject.py --full-size

test-wheel: wheel $(PYTHON_SETUP)
	$(pytest) tests/release/test_wheel.py --full-size

WHEEL ?= $(BUILD)/dist/*.whl
test-wheel-gpu: $(PYTHON_SETUP)
	PYTHON=$(PYTHON) tests/release/without_toolkit.sh $(WHEEL) $(or $(DEVICE),cuda)

# Some tests compile kernels while they run, so for them `cc` is the cross compiler.
CROSS = --toolchain tests/release/aarch64.cmake -DIST_QUICK_BUILD=ON -DIST_BUILD_PYTHON=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
test-aarch64:
	$(call build,$(BUILD)-aarch64,$(CROSS))
	ln -sf "$$(command -v aarch64-linux-gnu-gcc)" $(BUILD)-aarch64/cc
	export PATH=$(abspath $(BUILD))-aarch64:$$PATH ISTHMUS_CC=$(abspath $(BUILD))-aarch64/cc; \
	    $(ctest) $(BUILD)-aarch64 -j $(JOBS) -LE '$(NOT_BY_DEFAULT)'

test-debian:
	tests/release/debian_root.sh

# Each parser in turn under libFuzzer, or one, as in `make fuzz FUZZ=obj`. It needs clang's run-time libraries.
# Later runs go on from the same corpus.
FUZZ_SECONDS ?= 300
FUZZING = -DCMAKE_C_COMPILER=clang -DIST_FUZZ_SECONDS=$(FUZZ_SECONDS) \
    $(call sanitized,-O1,address$(comma)undefined$(comma)fuzzer-no-link)
fuzz:
	$(call build,$(BUILD)-fuzz,$(FUZZING),fuzz_support)
	cmake --build $(BUILD)-fuzz -j 1 --target run-fuzz$(if $(FUZZ),-$(FUZZ))

test-gpu: everything $(PYTHON_SETUP)
	$(ctest) $(BUILD) -L gpu
	$(pytest) --devices=cuda -k cuda --seeds=3 --full-size

# With no pool, the tools see each block's bounds. A download may include the unwritten gaps between arrays.
# The scenes reach every stage; those with extreme exponents would take many minutes under the tools.
GPU_SANITIZER = ISTHMUS_RESOURCE=device compute-sanitizer --error-exitcode 1 --report-api-errors no
test-gpu-sanitizer: everything $(PYTHON_SETUP)
	for tool in memcheck 'initcheck --check-api-memory-access no'; do \
	    $(GPU_SANITIZER) --tool $$tool $(BUILD)/tests/kernel/test_prelude cuda && \
	    $(GPU_SANITIZER) --tool $$tool $(BUILD)/examples/photons cuda && \
	    $(GPU_SANITIZER) --tool $$tool $(BUILD)/tests/geometry/test_intersect cuda && \
	    $(GPU_SANITIZER) --tool $$tool $(BUILD)/tests/geometry/test_rows cuda && \
	    $(GPU_SANITIZER) --tool $$tool $(BUILD)/tests/geometry/test_relay cuda && \
	    $(GPU_SANITIZER) --tool $$tool $(BUILD)/tests/geometry/test_meshes cuda && \
	    $(GPU_SANITIZER) --tool $$tool $(BUILD)/examples/particles cuda && \
	    $(GPU_SANITIZER) --tool $$tool $(BUILD)/tests/geometry/test_tracing cuda && \
	    $(GPU_SANITIZER) --tool $$tool $(pytest) --devices=cuda tests/geometry/test_exactness.py \
	        tests/geometry/test_inside.py -k 'known or thirds or map' || exit; \
	done
	for test in kernel/test_block data/test_transpose data/test_append geometry/test_radix geometry/test_relay; do \
	    $(GPU_SANITIZER) --tool racecheck $(BUILD)/tests/$$test cuda && \
	    $(GPU_SANITIZER) --tool synccheck $(BUILD)/tests/$$test cuda || exit; \
	done

# clang-tidy sees what CMake compiles as C or C++. Its clang cannot parse the CUDA headers of the .cu files.
# Its analyzer follows paths for so many steps in each function; test-release gives all code the usual 225000.
# One step leaves the checks that need no path, such as that for dead stores.
ANALYZER_STEPS ?= 10000
TEST_ANALYZER_STEPS ?= 1
TEST_CODE = ($(CURDIR)|$(abspath $(BUILD)))/(tests|bench|examples)/

# These checks take most of clang-tidy's time, and test-release runs them too. The first list repeats the compiler's
# warnings or concerns little of this code, and the second is left out only in tests, benchmarks and examples.
SLOW_CHECKS ?= bugprone-assert-side-effect bugprone-multiple-statement-macro bugprone-sizeof-container \
    bugprone-suspicious-semicolon bugprone-unused-return-value misc-unused-using-decls readability-redundant-control-flow
SLOW_TEST_CHECKS ?= bugprone-infinite-loop bugprone-sizeof-expression bugprone-suspicious-string-compare

# $(call tidy,STEPS,SKIPPED CHECKS,PATTERN) It yields to the tests, which cannot always fill the cores.
tidy = nice run-clang-tidy -quiet -j $(JOBS) -p $(BUILD) -checks='$(foreach check,$(2),-$(check)$(comma))' \
    $(addprefix -extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(1)) '^(?!.*_image\.c$$)$(3)' \
    >$(BUILD)/tidy.log 2>&1 || { grep -A6 -E 'error:|warning:' $(BUILD)/tidy.log; false; }
lint: everything .venv/lint.done
	@clang-format --dry-run --Werror $(SOURCES)
	.venv/bin/ruff format --check
	.venv/bin/ruff check
	.venv/bin/mypy
	$(call tidy,$(ANALYZER_STEPS),$(SLOW_CHECKS),(?!$(TEST_CODE)))
	$(call tidy,$(TEST_ANALYZER_STEPS),$(SLOW_CHECKS) $(SLOW_TEST_CHECKS),$(TEST_CODE))

ptx:
	$(call build,$(BUILD),,isthmus-ptx)

abi: all
	python3 tests/public_abi.py $(BUILD) >tests/public_abi.txt

# The wheel is made from the sdist, and with clang, whose PTX old drivers accept. auditwheel checks what it links,
# and tags it with the oldest glibc that will do.
WHEEL_TOOLS ?= $(BUILD)/wheel-tools
wheel: $(WHEEL_TOOLS)/done
	rm -rf $(BUILD)/dist
	$(WHEEL_TOOLS)/bin/python -m build --outdir $(BUILD)/dist -C cmake.define.IST_KERNEL_COMPILER=clang
	PATH=$(abspath $(WHEEL_TOOLS))/bin:$$PATH auditwheel repair --wheel-dir $(BUILD)/dist $(BUILD)/dist/*.whl
	rm $(BUILD)/dist/*-linux_*.whl

# One after the other, even under -j, and each even if an earlier one misses a target.
bench:
	status=0; for part in segments allocators tracing data placed voxels files scale mpi python; do \
	    $(MAKE) bench-$$part || status=1; \
	done; exit $$status

bench-data:
	$(call build,$(BUILD),,bench_data)
	$(BUILD)/bench/bench_data

bench-placed:
	$(call build,$(BUILD),,bench_placed)
	$(BUILD)/bench/bench_placed

bench-voxels:
	$(call build,$(BUILD),,bench_voxels)
	$(BUILD)/bench/bench_voxels

bench-files:
	$(call build,$(BUILD),,bench_files)
	$(BUILD)/bench/bench_files $(BUILD)

bench-scale:
	$(call build,$(BUILD),,bench_scale)
	$(BUILD)/bench/bench_scale

bench-mpi: all $(WORKLOADS)/terrain/rayTo_f32 $(PYTHON_SETUP)
	$(PYTHON) bench/mpi_ranks.py $(BUILD) $(WORKLOADS)

bench-allocators:
	$(call build,$(BUILD),,bench_allocators)
	$(BUILD)/bench/bench_allocators

bench-tracing:
	$(call build,$(BUILD),,bench_tracing)
	$(BUILD)/bench/bench_tracing $(BUILD)

bench-segments: $(WORKLOADS)/terrain/rayTo_f32 $(WORKLOADS)/bunny/rayTo_f32 $(WORKLOADS)/vertices/rayTo_f32
	$(call build,$(BUILD),,bench_segments_gpu bench_trees_gpu bench_crossings)
	$(BUILD)/bench/bench_crossings $(WORKLOADS)
	$(BUILD)/bench/bench_trees_gpu $(WORKLOADS)
	$(BUILD)/bench/bench_segments_gpu $(WORKLOADS)

bench-cpu: $(WORKLOADS)/terrain/rayTo_f32 $(WORKLOADS)/bunny/rayTo_f32 $(BUILD)/embree
	$(call build,$(BUILD),,bench_segments_cpu bench_voxels bench_files isthmus-product)
	$(BUILD)/bench/bench_voxels cpu
	$(BUILD)/bench/bench_segments_cpu $(WORKLOADS)
	$(BUILD)/bench/bench_files $(BUILD) cpu
	$(PYTHON) bench/mpi_ranks.py $(BUILD) $(WORKLOADS) --device cpu
	$(MAKE) bench-python-cpu

PYTHON_BENCH = bench/python_queries.py $(WORKLOADS)
bench-python: $(WORKLOADS)/terrain/rayTo_f32 $(PYTHON_SETUP)
	$(call build,$(BUILD),,isthmus_python)
	PYTHONPATH=$(BUILD)/python $(PYTHON) $(PYTHON_BENCH)
	$(MAKE) bench-python-cpu

# If the peers cannot be installed, the benchmark looks for them in the tests' Python, and else says that it skips.
bench-python-cpu: $(WORKLOADS)/terrain/rayTo_f32 $(WORKLOADS)/bunny/rayTo_f32 $(PYTHON_SETUP)
	$(call build,$(BUILD),,isthmus_python)
	-$(MAKE) .venv/bench.done
	if [ -e .venv/bench.done ]; then python=.venv/bin/python; else python=$(PYTHON); fi; \
	    PYTHONPATH=$(BUILD)/python $$python $(PYTHON_BENCH) --device cpu

clean:
	rm -rf $(BUILD) $(BUILD)-asan $(BUILD)-tsan $(BUILD)-fuzz $(BUILD)-aarch64

comma = ,

$(WORKLOADS)/%/rayTo_f32: bench/workloads.py | $(PYTHON_SETUP)
	$(PYTHON) bench/workloads.py $* $(@D)

# $(call from_conda,PACKAGES)
from_conda = $(if $(CONDA),,$(error $(1) comes from conda-forge; install micromamba, mamba or conda)) \
    $(CONDA) create --yes --quiet --prefix $(abspath $@) --override-channels --channel conda-forge $(1)

$(BUILD)/embree:
	$(call from_conda,embree=4)

$(BUILD)/pocl:
	$(call from_conda,pocl-cpu)

$(BUILD)/dpcpp:
	$(call from_conda,dpcpp_impl_linux-64 intel-opencl-rt)

$(WHEEL_TOOLS)/done: tests/release/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $< && touch $@

.venv/bin/pip:
	python3 -m venv .venv

# With no network, the environment borrows the packages of python3, and the next run tries again.
.venv/tests.done: tests/requirements.txt tests/optional-requirements.txt | .venv/bin/pip
	if .venv/bin/pip install --quiet --no-compile --retries 1 -r $<; then \
	    .venv/bin/pip install --quiet --no-deps --no-compile --only-binary :all: -r tests/optional-requirements.txt || \
	        echo 'VTK could not be installed for this Python, so the tests that compare with it will skip.'; \
	    touch $@; \
	else \
	    echo 'The packages could not be installed. The tests use those of python3, and skip where one is missing.'; \
	    python3 -c 'import sys; print(*sys.path[1:], sep="\n")' >$$(echo .venv/lib/*/site-packages)/borrowed.pth; \
	fi

.venv/bench.done: bench/requirements.txt | .venv/bin/pip
	.venv/bin/pip install --quiet --retries 1 -r $< && touch $@

.venv/lint.done: .ci/requirements.txt .venv/tests.done
	.venv/bin/pip install --quiet -r $< && touch $@
