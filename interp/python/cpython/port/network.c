/* The sandbox has sockets but no network. In a simulation each name resolves, each connection succeeds, and the peer
   sends one drawn message. */
#include "Python.h"

#include <netdb.h>
#include <netinet/in.h>

#include "chef.h"
#include "unmodeled.h"

enum { MAX_DESCRIPTORS = 1024, MAX_FAMILY = 45 };

static const char network_limit[] = "the network";

/* A socket is a descriptor of /dev/null, and an entry here. */
static struct socket_state {
    uint8_t family, type;
    bool is_connected, has_sent_http, has_received;
} sockets[MAX_DESCRIPTORS];

int socket(int family, int type, int protocol)
{
    if (family <= 0 || family > MAX_FAMILY)
        return errno = EAFNOSUPPORT, -1;
    int descriptor = (open)("/dev/null", WASI_O_RDONLY | WASI_O_WRONLY);
    if (descriptor >= 0)
        sockets[descriptor] = (struct socket_state){family, type & 0xf};
    return descriptor;
}

int socketpair(int family, int type, int protocol, int descriptors[2])
{
    return fail_unsimulated("the missing OS call socketpair");
}

void copy_socket(int from, int to) { sockets[to] = sockets[from]; }

/* Returns NULL with errno if descriptor is not open. */
static struct socket_state *get_socket(int descriptor)
{
    return (fcntl)(descriptor, F_GETFL) < 0 ? NULL : &sockets[descriptor];
}

static int use_network(int descriptor, int error)
{
    return !get_socket(descriptor) ? -1 : simulate_or_raise(network_limit) ? 0 : (errno = error, -1);
}

int bind(int descriptor, const struct sockaddr *address, socklen_t size)
{
    /* This would create a file, of a type that the sandbox lacks. */
    if (address->sa_family == AF_UNIX)
        return fail_unsimulated(network_limit);
    return use_network(descriptor, EADDRNOTAVAIL);
}

int listen(int descriptor, int backlog) { return use_network(descriptor, EADDRINUSE); }
int linux_accept(void) { return fail_unsimulated(network_limit); }

int connect(int descriptor, const struct sockaddr *address, socklen_t size)
{
    int result = use_network(descriptor, ECONNREFUSED);
    if (result == 0)
        sockets[descriptor].is_connected = true;
    return result;
}

static int require_connection(int descriptor)
{
    return !get_socket(descriptor) ? -1 : sockets[descriptor].is_connected ? 0 : (errno = ENOTCONN, -1);
}

int linux_shutdown(int descriptor, int direction) { return require_connection(descriptor); }

ssize_t sendto(int descriptor, const void *data, size_t length, int flags, const struct sockaddr *address,
               socklen_t size)
{
    if ((address ? use_network(descriptor, ENETUNREACH) : require_connection(descriptor)) < 0)
        return -1;
    sockets[descriptor].has_sent_http |= !chef_is_symbolic(data, length) && memmem(data, length, " HTTP/1.", 8);
    return length;
}

/* A search would seldom find the head of a valid HTTP response, and so never see a request succeed. */
ssize_t recvfrom(int descriptor, void *buffer, size_t capacity, int flags, struct sockaddr *address, socklen_t *size)
{
    static const char http_head[] = "HTTP/1.0 200 OK\r\n\r\n";
    if (use_network(descriptor, ENOTCONN) < 0 || (address && getsockname(descriptor, address, size) < 0))
        return -1;
    if (sockets[descriptor].has_received)
        return 0;
    sockets[descriptor].has_received = true;
    char message[sizeof http_head + SIMULATED_TEXT_BYTES];
    char *body = sockets[descriptor].has_sent_http ? stpcpy(message, http_head) : message;
    size_t length = body - message + chef_concretize(draw_simulated_text(body));
    if (length > capacity)
        return report_limit(network_limit), 0;
    memcpy(buffer, message, length);
    return length;
}

/* In a simulation, any address and port of IPv4. */
int getsockname(int descriptor, struct sockaddr *address, socklen_t *size)
{
    struct socket_state *state = get_socket(descriptor);
    if (!state)
        return -1;
    memset(address, 0, *size);
    address->sa_family = state->family;
    if (state->family == AF_INET && should_simulate(network_limit)) {
        ((struct sockaddr_in *)address)->sin_port = chef_make_symbolic(0, UINT16_MAX);
        ((struct sockaddr_in *)address)->sin_addr.s_addr = chef_make_symbolic(0, UINT32_MAX);
    }
    return 0;
}

int getpeername(int descriptor, struct sockaddr *address, socklen_t *size)
{
    return require_connection(descriptor) < 0 ? -1 : getsockname(descriptor, address, size);
}

int setsockopt(int descriptor, int level, int name, const void *value, socklen_t size)
{
    return get_socket(descriptor) ? 0 : -1;
}

int linux_getsockopt(int descriptor, int level, int name, void *value, socklen_t *size)
{
    if (!get_socket(descriptor))
        return -1;
    if (level != SOL_SOCKET || (name != SO_TYPE && name != SO_ERROR) || *size < sizeof(int))
        return fail_unsimulated("the missing OS call getsockopt");
    *(int *)value = name == SO_TYPE ? sockets[descriptor].type : 0;
    *size = sizeof(int);
    return 0;
}

/* A simulated host has the loopback address. */
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **result)
{
    static struct sockaddr_storage address;
    static struct addrinfo entry;
    if (!simulate_or_raise(network_limit))
        return EAI_AGAIN;
    bool is_ipv6 = hints->ai_family == AF_INET6;
    struct sockaddr_in ipv4 = {AF_INET, htons(service ? atoi(service) : 0), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in6 ipv6 = {AF_INET6, ipv4.sin_port, .sin6_addr.s6_addr[15] = 1};
    entry = (struct addrinfo){
        .ai_family = is_ipv6 ? AF_INET6 : AF_INET, .ai_socktype = hints->ai_socktype ? hints->ai_socktype : SOCK_STREAM,
        .ai_addrlen = is_ipv6 ? sizeof ipv6 : sizeof ipv4, .ai_addr = (struct sockaddr *)&address,
    };
    memcpy(&address, is_ipv6 ? (void *)&ipv6 : &ipv4, entry.ai_addrlen);
    *result = &entry;
    return 0;
}

void freeaddrinfo(struct addrinfo *result) {}

int getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size, char *service,
                socklen_t service_size, int flags)
{
    return fail_unsimulated(network_limit), EAI_SYSTEM;
}

struct hostent *gethostbyname(const char *name)
{
    static char host_name[SIMULATED_TEXT_BYTES + 1], loopback[] = {127, 0, 0, 1}, *addresses[] = {loopback, NULL};
    static struct hostent host = {host_name, addresses + 1, AF_INET, sizeof loopback, addresses};
    if (!simulate_or_raise(network_limit))
        return NULL;
    draw_simulated_text(host_name);
    return &host;
}

struct hostent *gethostbyaddr(const void *address, socklen_t size, int type) { return gethostbyname(NULL); }

struct protoent *getprotobyname(const char *name)
{
    static struct protoent protocol;
    if (!simulate_or_raise("/etc/protocols, which is outside the sandbox"))
        return NULL;
    protocol.p_proto = chef_make_symbolic(0, UINT8_MAX);
    return &protocol;
}

struct servent *getservbyname(const char *name, const char *protocol)
{
    static char service_name[SIMULATED_TEXT_BYTES + 1];
    static struct servent service = {service_name};
    if (!simulate_or_raise("/etc/services, which is outside the sandbox"))
        return NULL;
    service.s_port = chef_make_symbolic(0, UINT16_MAX);
    draw_simulated_text(service_name);
    return &service;
}

struct servent *getservbyport(int port, const char *protocol) { return getservbyname(NULL, protocol); }

int *__h_errno_location(void)
{
    static int error = HOST_NOT_FOUND;
    return &error;
}

char *inet_ntoa(struct in_addr address)
{
    static char text[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &address, text, sizeof text);
    return text;
}
