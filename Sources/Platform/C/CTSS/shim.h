#include <tss2/tss2_esys.h>
#include <tss2/tss2_mu.h>
#include <tss2/tss2_rc.h>
#include <tss2/tss2_tctildr.h>

// Swift does not import macros that compute their value.
static const TSS2_RC tss_rc_auth_fail = TPM2_RC_AUTH_FAIL;
static const TSS2_RC tss_rc_auth_unavailable = TPM2_RC_AUTH_UNAVAILABLE;
static const TSS2_RC tss_rc_bad_auth = TPM2_RC_BAD_AUTH;
static const TSS2_RC tss_rc_handle = TPM2_RC_HANDLE;
static const TSS2_RC tss_rc_lockout = TPM2_RC_LOCKOUT;
static const TSS2_RC tss_rc_io_error = TSS2_TCTI_RC_IO_ERROR;
static const TSS2_RC tss_rc_layer_mask = TSS2_RC_LAYER_MASK;
static const TSS2_RC tss_rc_number_mask = TPM2_RC_N_MASK | TPM2_RC_P;

static const TPMA_NV tss_nv_pin_fail = TPM2_NT_PIN_FAIL << TPMA_NV_TPM2_NT_SHIFT;

static const TPM2_PT tss_pt_permanent = TPM2_PT_PERMANENT;
static const TPM2_PT tss_pt_lockout_counter = TPM2_PT_LOCKOUT_COUNTER;
static const TPM2_PT tss_pt_max_auth_fail = TPM2_PT_MAX_AUTH_FAIL;
static const TPM2_PT tss_pt_lockout_interval = TPM2_PT_LOCKOUT_INTERVAL;
