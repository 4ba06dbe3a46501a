/* Runs a KVM guest that does nothing but loop, for two seconds of CPU time. */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>

#define PAGE 4096
#define RESET_VECTOR 0xfffffff0

static void interrupt(int signal)
{
}

int main(void)
{
	/* again: jmp again */
	static const unsigned char loop[] = { 0xeb, 0xfe };
	char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = RESET_VECTOR - RESET_VECTOR % PAGE,
		.memory_size = PAGE,
		.userspace_addr = (unsigned long)memory,
	};
	int machine = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);

	if (machine < 0 || ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region) < 0)
		err(EXIT_FAILURE, "cannot create a virtual machine");
	memcpy(memory + RESET_VECTOR % PAGE, loop, sizeof(loop));
	signal(SIGPROF, interrupt);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = 2 }, NULL);
	if (!ioctl(ioctl(machine, KVM_CREATE_VCPU, 0), KVM_RUN, 0))
		errx(EXIT_FAILURE, "the guest left its loop");
	return EXIT_SUCCESS;
}
