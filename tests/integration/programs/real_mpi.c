/* tidy: -isystem/usr/include/x86_64-linux-gnu/mpi -isystem/usr/include/aarch64-linux-gnu/mpi */
/* Preloaded into an MPI program: marks its messages through MPI's profiling interface. */
#include <mpi.h>
#include <perfroi.h>

int MPI_Init(int *argc, char ***argv)
{
	int status = PMPI_Init(argc, argv);
	PERFROI_ENABLE("job");
	return status;
}

int MPI_Finalize(void)
{
	PERFROI_DISABLE("job");
	return PMPI_Finalize();
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
	PERFROI_SCOPE("send");
	PERFROI_WORK(count);
	return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
	     MPI_Status *status)
{
	PERFROI_SCOPE("receive");
	PERFROI_WORK(count);
	return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}
