; A convolution as people write one by hand: registers are handed out by macros, loops are
; unrolled by repeats, and conditions choose among instructions. FILTERS sets its length.

.macro assert condition
    .if !(\condition)
        .error "an assertion failed"
    .endif
.endm

.macro allocate next, name, count=1, alignment=1
    \next = (\next + \alignment - 1) / \alignment * \alignment
    .set \name, \next
    \next = \next + \count
.endm

.macro vectors name, count=1
    allocate next_vector, \name, \count, 2
    assert next_vector <= 256
.endm

.macro scalars name, count=1
    allocate next_scalar, \name, \count, 4
    assert next_scalar <= 100
.endm

.macro add_offset register, bytes
    .if .amdgcn.gfx_generation_number >= 10
        v_add_nc_u32 v[\register], \bytes, v[\register]
    .elseif .amdgcn.gfx_generation_number == 9
        v_add_u32 v[\register], \bytes, v[\register]
    .else
        v_add_u32 v[\register], vcc, \bytes, v[\register]
    .endif
.endm

.macro load first, count, skip=0
    .if \count >= 4
        buffer_load_dwordx4 v[\first:\first+3], v[address], s[input:input+3], 0 offen offset:\skip
        load \first+4, \count-4, \skip+16
    .elseif \count >= 2
        buffer_load_dwordx2 v[\first:\first+1], v[address], s[input:input+3], 0 offen offset:\skip
        load \first+2, \count-2, \skip+8
    .elseif \count == 1
        buffer_load_dword v[\first], v[address], s[input:input+3], 0 offen offset:\skip
    .endif
.endm

.macro wait_for loads=0
    pending = \loads
    .if pending > 15
        pending = 15
    .endif
    s_waitcnt vmcnt(pending) & lgkmcnt(0)
.endm

; One tap of the filter, on each pixel of a line that it reaches.
.macro tap row, column
    pixel = 0
    .rept width
        source = pixel + \column - 1
        .if source >= 0 && source < width
            v_fma_f32 v[sums + pixel], s[weights + 3 * \row + \column], v[line + source], v[sums + pixel]
        .endif
        pixel = pixel + 1
    .endr
.endm

.macro filter number
filter_\number:
    s_load_dwordx16 s[weights:weights+15], s[table:table+1], 64 * \number
    .irp y, 0, 1, 2
        load line, width
        add_offset address, 4 * width
        wait_for
        .irpc x, 012
            tap \y, \x
        .endr
    .endr
.endm

width = 14
next_vector = 0
next_scalar = 0
vectors address
vectors line, width
vectors sums, width
scalars input, 4
scalars table, 2
scalars weights, 16

.altmacro
.globl convolve
convolve:
    done = 0
    .rept FILTERS
        filter %done
        done = done + 1
    .endr
    s_endpgm
