/* The kernel maps the neighbours of a page that is touched, up to 2 MiB of them, but never past a segment's end. So what
   the exporter never uses lies in segments of its own, between gaps: the layers that are linked as archives, and the GPU
   kernels. The excluded files have initialisers, which every command runs. */
SECTIONS
{
  . += 2 * CONSTANT(MAXPAGESIZE);
  .text.commands : {
    EXCLUDE_FILE(*:http_client.cpp.o *:job.cpp.o *:judge.cpp.o *:sheets.cpp.o) *libassay_*.a:(.text .text.*)
  }
  . += 2 * CONSTANT(MAXPAGESIZE);
  .rodata.kernels : { *kernel_images.cpp.o(.rodata) }
  . += 2 * CONSTANT(MAXPAGESIZE);
}
INSERT AFTER .fini;
