# RUN: env PYTHONPATH=%S/Inputs %python %s %root %build %t
"""FetchContent and add_subdirectory give the names of the installed package.

Only the decoder is built: the compiler would take minutes.
"""

import shutil

from projects import NO_MLIR, build, configure, root, run, work

repository = work / "repository"
for folder in ("cmake", "include", "lib", "share", "tools"):
    shutil.copytree(root / folder, repository / folder)
shutil.copy(root / "CMakeLists.txt", repository)
git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
run(*git, "init", "--initial-branch=main")
run(*git, "add", ".")
run(*git, "commit", "-m", "Import")


def project(name, text, *options):
    (work / name).mkdir()
    (work / name / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.24)\nproject(Game LANGUAGES C CXX)\n{text}"
    )
    return configure(work / name, work / name / "build", *options)


fetched = project(
    "fetched",
    f"""
    include(FetchContent)
    set(SHADER_DECODER_ONLY ON)
    FetchContent_Declare(ShaderDialect GIT_REPOSITORY "{repository.as_uri()}" GIT_TAG main)
    FetchContent_MakeAvailable(ShaderDialect)
    add_executable(game "{root}/test/CAPI/test-c-decode.c")
    target_link_libraries(game PRIVATE ShaderDialect::Decoder)
    """,
    *NO_MLIR,
)
build(fetched, "--target", "game")
stored = root / "test/Formats/Inputs"
text = run(fetched / "game", "text", stored / "v1.sites", stored / "v1.dump")
assert text == (stored / "v1.report.txt").read_text(), text

added = project(
    "added",
    f"""
    find_package(MLIR REQUIRED CONFIG)
    get_target_property(before MLIRIR INTERFACE_LINK_LIBRARIES)
    add_subdirectory("{root}" shader)
    get_target_property(after MLIRIR INTERFACE_LINK_LIBRARIES)
    if(NOT before STREQUAL after OR TARGET test-embed OR CMAKE_BUILD_TYPE)
      message(FATAL_ERROR "ShaderDialect changed the project around it")
    endif()
    add_executable(tinyc "{root}/examples/frontend/tinyc.cpp")
    target_link_libraries(tinyc PRIVATE ShaderDialect::Pipeline)
    shaderdialect_add_shaders(tinyc BASE_DIRECTORY "{root}" SOURCES "{root}/examples/bad-index.comp")
    """,
)
plan = run("ninja", "-C", added, "-t", "commands", "tinyc")
assert "shader/bin/shader-compile " in plan and "libShaderPipeline.a" in plan.splitlines()[-1], plan

shutil.rmtree(work)
