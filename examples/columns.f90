! gfortran -O2 -fopenmp target/bindings/fortran/perfroi.f90 examples/columns.f90 build/libperfroi.a -o columns
! perfroi run -- ./columns
program columns
  use perfroi
  implicit none
  real(8), allocatable :: matrix(:, :)
  type(perfroi_context) :: phase
  integer :: column

  allocate (matrix(8192, 256))
  call perfroi_enable("fill")
  call perfroi_capture(phase)
  !$omp parallel
  call perfroi_adopt(phase)
  !$omp do
  do column = 1, size(matrix, 2)
    call perfroi_begin("column")
    matrix(:, column) = column
    call perfroi_work(size(matrix, 1))
    call perfroi_end("column")
  end do
  call perfroi_adopt()
  !$omp end parallel
  call perfroi_disable("fill")
  print "(i0)", nint(sum(matrix))
end program
