/* Chooses the Vulkan driver of a test program, and of the programs that it runs. */
#pragma once

/* One of Mesa's, as its manifest's name starts: "lvp", "radeon". NULL hides them all. */
void test_use_vulkan_driver(const char *name);
